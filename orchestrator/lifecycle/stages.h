/* An operation's way through its change's waves: each wave's verdict, bake time, health check and
   gate. What has passed is stored with the change, so every later operation reads it. */
#pragma once

#include "lifecycle/run.h"

/* For a screened operation with waves: assigns them, and enters the first. */
void stages_begin(Run *run);
/* The present wave has nothing left to run. */
void stages_end_wave(Run *run);
/* For a bake or a health check. Returns whether the phase has changed. */
bool stages_advance_pause(Run *run);
void stages_take_health(Run *run, const Result *result);
/* Ends the present pause, and begins the next pause or wave. */
void stages_end_pause(Run *run);

/* At the end of any operation that deploys: records what is left of the changes that it touched.
   `completes` says that it has gone through all of its waves. */
void stages_settle(Run *run, bool completes);
/* The first wave, from 1, that the change has yet to pass. */
int stages_first_unpassed(const Change *change);
