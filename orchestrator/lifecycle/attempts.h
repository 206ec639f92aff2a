/* Tries a task again after a passing error. Between attempts it stays running, so it uses no
   tolerance and keeps its place in the region's concurrency, but it holds no worker. */
#pragma once

#include "lifecycle/run.h"

/* Whether the failed job is to be followed by another attempt. */
bool attempt_may_follow(const Run *run, const Task *task, const Result *result);
/* Records a failure for which attempt_may_follow holds. `was_empty` is about the stack before it.
 */
void attempt_note_failure(Run *run, Task *task, const Result *result, bool was_empty);

/* Keeps the task until its retry_time. Takes ownership of it. */
void attempt_await(Run *run, Task *task);
bool attempt_is_due(const Run *run);
/* Returns the waiting task that is due first, which the caller then owns; or NULL. */
Task *attempt_take(Run *run);
/* The same for any one whose attempts have changed nothing. */
Task *attempt_take_untouched(Run *run);
/* Returns the monotonic time at which the next one becomes due, or G_MAXINT64. */
gint64 attempt_next_due(const Run *run);
