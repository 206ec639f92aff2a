/* Overrides belong to instances, so a later request can take them from a canary and leave them
   waiting elsewhere. No check can speak for those that are left. */
#pragma once

#include "lifecycle/run.h"

/* After waves are assigned, and after each passes. Notes which members wait for a canary that has
   their new overrides, and skips the tasks of those whose canaries no longer do. Returns whether it
   skipped any. */
bool overrides_match_canaries(Run *run);
