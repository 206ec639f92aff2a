/* What a retry runs again, and what it inherits. */
#pragma once

#include "lifecycle/ledger.h"
#include "support/error.h"

/* Fails if `original` cannot be retried. Otherwise fills in the fields, apart from JSON, that
   `retry` inherits. `retry` is a new operation of the same kind. */
bool retry_inherit(Ledger *ledger, const StackSet *set, const Operation *original, Operation *retry,
                   GError **error);
/* Whether the retry includes this task of the original. If so, prepares the task to be stored. */
bool retry_takes(Ledger *ledger, const StackSet *set, const Operation *original, Task *task);
/* Whether the original's change has checks left to pass, so that a retry with no task is useful. */
bool retry_has_checks_left(Ledger *ledger, const Operation *original);
/* Whether screening has skipped every task of a retry whose change has been rolled back. */
bool retry_is_too_late(Ledger *ledger, const Operation *retry);
