/* Decides which places a change is for, and their waves. A place that has had any of the change
   keeps its wave through later operations, so a canary stays the canary. */
#pragma once

#include "lifecycle/run.h"

/* Finds or begins a screened operation's change, and gives each waiting task its wave. */
void members_enroll(Run *run);
/* For a wave whose instances were all skipped. If that was for their regions, it moves a task of a
   later wave into this one. Returns whether it did. */
bool members_replace_canary(Run *run);
/* Returns a bit for each wave whose condition an absent member meets, and the bit after the last
   wave if any member is absent. An absent member lacks the change and is in no wave, because the
   operation did not target it or had to skip it. `only_active` leaves out inactive accounts,
   disabled regions and, once the change has been anywhere, exempt instances. */
guint32 members_absent(const Run *run, bool only_active);
