/* Whether a set takes another operation, and which operations must go first. */
#pragma once

#include "lifecycle/ledger.h"

/* Returns how many unfinished operations of `mode` the set may have. */
int queue_capacity(const StackSet *set, OperationMode mode);
/* Returns NULL if the set has room for another operation of `mode`, or else the oldest unfinished
   one of that mode. A change of guards leaves no room, since its approval must release nothing
   else. */
Operation *queue_obstacle(Ledger *ledger, const StackSet *set, OperationMode mode);

/* Whether the set's other unfinished operations neither change it nor can start one that does. Only
   then may this one be stored or accepted over several commits. */
bool queue_has_no_rival(Ledger *ledger, const Operation *operation);

/* Whether it must not be accepted before its turn: it changes the guards behind another operation,
   or is itself behind such a change. */
bool queue_awaits_guards(Ledger *ledger, const Operation *operation);

/* The oldest operation that this one must wait for, or NULL: an earlier one of its set that shares
   an instance, must keep the order of a home region or is going through waves, or an earlier one of
   a set that it depends on. A change of guards overlaps with nothing of its own set. */
Operation *queue_blocker(Ledger *ledger, const Operation *operation);
/* Like queue_blocker, but if the chain of blockers leads to an operation that waits for a person,
   returns that operation. */
Operation *queue_waits_for(Ledger *ledger, const Operation *operation);
