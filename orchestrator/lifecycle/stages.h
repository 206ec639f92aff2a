/* An operation's way through its change's waves: each wave's verdict, bake time, health check and
   gate. What has passed is stored with the change, so every later operation reads it. */
#pragma once

#include "lifecycle/run.h"

/* Assigns the waves of a screened operation, and enters the first. */
void stages_begin(Run *run);
/* Call this when the present wave has nothing left to run. */
void stages_end_wave(Run *run);
/* Advances a bake time or a health check. Returns whether the phase has changed. */
bool stages_advance_pause(Run *run);
void stages_take_health(Run *run, const Result *result);
/* Ends the present pause, and begins the next pause or wave. */
void stages_end_pause(Run *run);

/* Records what is left of the changes that an ending operation touched. Call it for any operation
   that deploys. `completes` says that the operation has gone through all of its waves. */
void stages_settle(Run *run, bool completes);
/* The first wave, from 1, that the change has yet to pass. */
int stages_first_unpassed(const Change *change);
