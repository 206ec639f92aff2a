/* The places that a change is for, and the wave that each is in. A place that has had any of the
   change keeps its wave through later operations, so a canary stays the canary. */
#pragma once

#include "lifecycle/run.h"

/* For a screened operation with waves: finds or begins its change, and gives each waiting task its
   wave. */
void members_enroll(Run *run);
/* The waves whose conditions hold for a member that lacks the change and is in no wave: one that
   the operation did not target, or had to skip. The bit after the last wave is set if there is any.
 */
guint32 members_absent(const Run *run, bool only_active);
