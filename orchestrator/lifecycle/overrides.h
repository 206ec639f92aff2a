/* A later request can remove new overrides from a canary while other instances still wait for them.
   The canary's checks then prove nothing about those instances. */
#pragma once

#include "lifecycle/run.h"

/* Notes which members wait for a canary with their new overrides, and skips those that have lost
   it. Returns whether it skipped any. Call it after waves are assigned, and after each passes. */
bool overrides_match_canaries(Run *run);
