/* Writes a request's proposal to its set: the latest revision, the scope, new instances and
   overrides. This happens once the request is approved, or at once if it needs no approval.

   An operation that has no rival in its set (see queue.h) has its instances written a page at a
   time, so that other sets need not wait. Its first commit decides: the rest always follows, even
   after a stop or a crash, and nothing else changes the set until it has. */
#pragma once

#include "lifecycle/run.h"

/* Call this in the transaction that stores the operation and its tasks. Chooses its waves, and
   accepts it unless it needs approval. Returns an audit note if it bypasses waves, or else NULL. */
char *acceptance_submit(Ledger *ledger, Operation *operation);

/* Accepts the operation if necessary. If its proposal has lapsed, fails it and returns false. */
bool acceptance_accept(Run *run);
/* Writes the next page of the set's unfinished acceptance. Returns false if there was none. A
   request must call this until then, before it reads the instances that it will act on. */
bool acceptance_continue(Ledger *ledger, Id set_id);
/* The same, for all the pages. */
void acceptance_complete(Ledger *ledger, Id set_id);
/* Creates the task's missing instance if the operation calls for that. Returns whether it did. */
bool acceptance_create(Ledger *ledger, const Operation *operation, const Task *task);
/* Returns the set to its base revision if the ending operation's revision reached no instance.
   Returns a sentence that says so, or NULL. */
char *acceptance_settle(Run *run);
/* Why the proposal can no longer be accepted, or NULL. */
char *acceptance_lapse(Ledger *ledger, const StackSet *set, const Operation *operation);
