/* Plans: those that previews and drift checks make, and whether a saved one still holds. */
#pragma once

#include "lifecycle/run.h"

/* Records what the plan of a task that only reads will rest on. */
void findings_begin(const Run *run, const Task *task, const Instance *instance);
void findings_end(Run *run, Task *task, const Result *result);
/* Previews a deletion that runs nothing, and only drops the instance. */
void findings_note_forgetting(Run *run, Task *task, const Instance *instance);
/* Why the operation's saved plan for the task no longer holds, or NULL if it does. */
char *findings_lapse(const Run *run, const Task *task, const Instance *instance);
