/* Whether a set takes another operation, and which operations must go first. */
#pragma once

#include "lifecycle/ledger.h"

/* The most unfinished operations of that mode that the set may have. */
int queue_capacity(const StackSet *set, OperationMode mode);
/* NULL if the set has room for another of that mode; else its oldest unfinished one. */
Operation *queue_obstacle(Ledger *ledger, const StackSet *set, OperationMode mode);

/* The oldest operation that this one must wait for, or NULL: an earlier one of its set that shares
   an instance or is going through waves, or an earlier one of a set that it depends on. */
Operation *queue_blocker(Ledger *ledger, const Operation *operation);
/* The same, unless the chain of blockers ends at one that waits for a person: then that one. */
Operation *queue_waits_for(Ledger *ledger, const Operation *operation);
