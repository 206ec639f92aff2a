/* Decides what freezes, exemptions and checkouts keep from happening. */
#pragma once

#include "lifecycle/run.h"

/* Returns what keeps the place from being changed by a request that may break those freezes, or
   NULL. An exemption or a checkout cannot be broken. */
const Restriction *restriction_on_change(Ledger *ledger, const StackSet *set, Place place,
                                         Id breaks_freezes);
/* Returns what keeps the run from having a job at the place, or NULL. A freeze lets plans be made.
 */
const Restriction *restriction_on_run(const Run *run, Place place);
bool restriction_exempts(Ledger *ledger, const StackSet *set, Place place);
/* Whether the place holds no wave or promotion back: it is exempt, or it `is_passed_over` and its
   home instance is exempt. */
bool restriction_excuses(Ledger *ledger, const StackSet *set, const Guards *guards, Place place,
                         bool is_passed_over);

/* Skips the task, and leaves its instance with the status that it had before the operation. */
void restriction_skip(Run *run, Task *task, const Restriction *restriction);
/* Takes back the run's jobs that have not begun to change things, in places that have become
 * restricted. */
void restriction_recall_jobs(const Run *run);
