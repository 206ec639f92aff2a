/* What people, automation and chance do in a history. */
#pragma once

#include "world.h"

/* Makes the organization and two sets with random settings. */
void actions_set_up(World *world);
/* Does one random thing, and lets the engine go some way. */
void actions_take_one(World *world);
/* Approves, resumes and waits until nothing is unfinished. */
void actions_finish_everything(World *world);
