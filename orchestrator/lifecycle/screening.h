/* Decides on today's facts whether a task gets a job. Each task is asked twice: when its operation
   has left the queue, and again just before its job starts. */
#pragma once

#include "lifecycle/run.h"

/* Settles a waiting task's inputs, and finishes it if it needs no job. */
void screening_screen(Run *run, Task *task);
/* Returns true if all that the task rests on still holds, with its instance, which is NULL in a
   preview of a new one. If not, it finishes the task. */
bool screening_confirm(Run *run, Task *task, Instance **instance);
/* The cause for an account that is out of reach, now or at the request; or NULL. */
const char *screening_inactivity(Ledger *ledger, const Task *task);
