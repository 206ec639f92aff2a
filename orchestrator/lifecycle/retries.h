/* What a retry runs again, and what it inherits. */
#pragma once

#include "lifecycle/ledger.h"
#include "support/error.h"

/* Refuses an original that cannot be retried. If it can, fills in what `retry`, a new operation of
   its kind, takes from it besides its JSON. */
bool retry_inherit(Ledger *ledger, const StackSet *set, const Operation *original, Operation *retry,
                   GError **error);
/* Whether the retry has this task of the original. If so, it readies the task to be stored. */
bool retry_takes(Ledger *ledger, const StackSet *set, Task *task);
/* Whether its last wave's checks are still to pass, so that a retry is of use even with no task. */
bool retry_has_checks_left(Ledger *ledger, const Operation *original);
/* After screening: whether it has skipped every task of a change that has been rolled back. */
bool retry_is_too_late(Ledger *ledger, const Operation *retry);
