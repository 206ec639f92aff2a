/* What a request does to its set: the latest revision, the scope, new instances and overrides. The
   request only proposes these. They are written when it needs no approval, or has got it. */
#pragma once

#include "lifecycle/run.h"

/* For a request that has just been stored with its tasks, in the same transaction. Chooses its
   waves, and accepts it unless it needs approval. Returns a note for the audit log if it goes round
   waves that would have applied; else NULL. */
char *acceptance_submit(Ledger *ledger, Operation *operation);

/* Accepts it, if it has not been. Returns false, and fails it, if the set has moved on. */
bool acceptance_accept(Run *run);
/* Creates the task's missing instance, if the operation is to. Returns whether it did. */
bool acceptance_create(Ledger *ledger, const Operation *operation, const Task *task);
/* At its end: takes the set back if its revision reached no instance. Returns a sentence that says
   so, or NULL. */
char *acceptance_settle(Run *run);
