/* Records the plans of previews and drift checks, and checks whether a saved plan has lapsed. */
#pragma once

#include "lifecycle/run.h"

/* Records the inputs and the state from which a read-only task's plan will be made. */
void findings_begin(const Run *run, const Task *task, const Instance *instance);
void findings_end(Run *run, Task *task, const Result *result);
/* Records the preview of a deletion that runs no job and only drops the instance. */
void findings_note_forgetting(Run *run, Task *task, const Instance *instance);
/* Returns why the operation's saved plan for the task has lapsed, or NULL if it is still valid. */
char *findings_lapse(const Run *run, const Task *task, const Instance *instance);

/* Whether a deployment or a push has touched the instance since the task's plan began. A drift
   check would take that for drift. */
bool findings_were_disturbed(const Run *run, const Task *task);
/* Whether the plan was made from the inputs and the state that the task would be planned from now.
 */
bool findings_still_hold(const Run *run, const Task *task, const Instance *instance,
                         const Plan *plan);
/* Whether the task would move its instance to another engine. That rewrites the state, though no
   plan shows it. */
bool findings_change_engine(const Run *run, const Task *task);
