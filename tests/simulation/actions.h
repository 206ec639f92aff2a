/* What people, automation and chance do in a history. */
#pragma once

#include "world.h"

/* Makes the organization and two sets with random settings. */
void actions_set_up(World *world);
/* Takes one random action, and usually lets some or all jobs end. */
void actions_take_one(World *world);
/* Approves, resumes and waits until nothing is unfinished. */
void actions_finish_everything(World *world);
void actions_end_restrictions(World *world, RestrictionKind kind);

/* For the files of actions. */

Area actions_pick_area(World *world, bool is_mostly_whole, const char **name);
/* Returns the set's latest definition, with one thing changed. */
Definition actions_revise(World *world, int set);
void actions_end_jobs(World *world, int count);
/* Sometimes makes a review, applies one, or changes guards. Returns whether it has. */
bool actions_take_one_of_manifests(World *world);
/* Sometimes adds or ends a restriction, repairs by hand, or catches up. Returns whether it has. */
bool actions_take_one_of_restrictions(World *world);
/* Sometimes returns the breaks_freezes of a request that breaks them, and else 0. */
Id actions_pick_break(World *world);
