/* A task's steps: beginning each, and what its result means. */
#pragma once

#include "lifecycle/run.h"

TaskStep steps_first(const Run *run, const Task *task);
/* Starts a job for `step`. Takes ownership of `task`. `instance` is NULL in a creation's
   preview. */
void steps_begin(Run *run, Task *task, Instance *instance, TaskStep step);
/* Picks up the jobs that an earlier process started. */
void steps_reattach(Run *run);
/* Records a result. Returns true if the task goes on: at its retry_time if it has one, and else
   with the step in *next. */
bool steps_end(Run *run, Task *task, const Result *result, TaskStep *next);
/* Whether the run would now roll back any stack whose job has failed. */
bool steps_may_roll_back(const Run *run);
/* Takes the last attempt's failure as final, for a task that was to have another. Returns true if
   its stack's rollback is to begin. */
bool steps_give_up(Run *run, Task *task);
/* Fails the task of a rollback that is to begin, if a restriction forbids it. Returns whether it
   has. */
bool steps_forgo_rollback(Run *run, Task *task, Instance *instance);
