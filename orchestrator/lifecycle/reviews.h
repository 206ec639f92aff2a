/* An operation that names a review applies only what that review showed, or what a person has
   approved since. It is planned first, like one that needs approval. Its preview takes over the
   review's plans that still hold, and compares each new plan with the review's. */
#pragma once

#include "lifecycle/run.h"

/* Returns the review's preview with which this run's plans are compared, or NULL if there is none.
 */
Operation *review_counterpart(const Run *run);

/* Finishes the task with the review's own plan, if that still holds. Returns whether it has. */
bool review_reuse_plan(Run *run, Task *task, const Instance *instance);
/* Compares the plan that the task has just made with the review's, and sets the task's deviation.
   Returns a sentence about the result, or NULL if there is nothing to say. */
const char *review_judge_plan(const Run *run, Task *task);
/* Sets the deviation of a task that is about to be skipped, since its region is not enabled. */
void review_judge_disabled_region(const Run *run, Task *task);
/* Says why the run's finished preview needs a person whatever the set's settings, or returns NULL.
 */
char *review_objection(const Run *run, const Operation *preview);

/* Whether the task may remove its instance with no job, and so with no plan that could lapse. */
bool review_allows_drop(const Run *run, const Task *task);

/* Returns the preview that one of a review's previews waits for, or NULL. It needs to know whether
   the outputs that it takes will change. */
Operation *review_blocker(Ledger *ledger, const Operation *preview);
