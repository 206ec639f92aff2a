/* A task's steps: beginning each, and what its result means. */
#pragma once

#include "lifecycle/run.h"

TaskStep steps_first(const Run *run);
/* Starts a job for `step`. Takes ownership of `task`. `instance` is NULL in a creation's
   preview. */
void steps_begin(Run *run, Task *task, Instance *instance, TaskStep step);
/* Picks up the jobs that an earlier process started. */
void steps_reattach(Run *run);
/* Records a result. Returns true if the task goes on, with the step to begin in *next. */
bool steps_end(Run *run, Task *task, const Result *result, TaskStep *next);
