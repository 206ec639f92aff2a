/* Finishes tasks, and keeps their instances in step. */
#pragma once

#include "lifecycle/run.h"

#define STOPPED_REASON "The operation was stopped."

/* Finishes a task, and leaves its instance alone. `cause` may be NULL. */
void outcome_finish(Run *run, Task *task, TaskStatus status, const char *cause, const char *reason);
/* Gives the instance a status, with the task's reason as its message, and saves it. */
void outcome_show(const Run *run, const Task *task, Instance *instance, InstanceStatus status);
/* Cancels a task whose job has changed nothing. */
void outcome_cancel(Run *run, Task *task, const char *reason);
/* Skips a task, and leaves its instance as it was before the operation, as far as that is known. */
void outcome_skip(Run *run, Task *task, const char *cause, const char *reason);
/* Skips a task whose cause postpones it. Its instance keeps the status that it had before. */
void outcome_postpone(Run *run, Task *task, const char *cause, const char *reason);

/* Makes the task's inputs the stack's good ones, and keeps its history and overrides in step. */
void outcome_settle_inputs(Run *run, const Task *task, Instance *instance, bool reshaped);
/* Notes that `operation_id` changed the instance, which supersedes retries of earlier operations.
   The caller saves the instance. */
void outcome_supersede(const Run *run, Instance *instance, Id operation_id);
/* Drops the instance's catch-up if the run's work takes its place. The caller saves the instance.
 */
void outcome_end_catch_up(const Run *run, Instance *instance);
/* Does both. */
void outcome_mark_changed(const Run *run, Instance *instance, Id operation_id);
/* Notes that the operation has reached an instance. */
void outcome_mark_reached(Run *run);
