/* What people, automation and chance do in a history. */
#pragma once

#include "world.h"

/* Makes the organization and two sets with random settings. */
void actions_set_up(World *world);
/* Takes one random action, and usually lets some or all jobs end. */
void actions_take_one(World *world);
/* Approves, resumes and waits until nothing is unfinished. */
void actions_finish_everything(World *world);
