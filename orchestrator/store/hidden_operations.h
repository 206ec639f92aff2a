/* An operation is hidden while its tasks are written or deleted over several commits. It then
   belongs to a deleted set of its own, is finished and has no mode, so that no query of operations
   finds it. */
#pragma once

#include "store/store.h"

void hidden_operations_hide(Store *store, const char *uuid);
/* Gives it back to its set, as unfinished. */
void hidden_operations_reveal(Store *store, const Operation *operation);
/* Deletes it if it is hidden. Call it in a write transaction, where it may give way. */
void hidden_operations_delete(Store *store, const char *uuid);
/* Deletes those that a crash has left, in transactions of its own. No request may be under way. */
void hidden_operations_sweep(Store *store);
