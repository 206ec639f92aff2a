/* Decides from the present facts whether a task gets a job. Each task is screened twice: when its
   operation has left the queue, and again just before its job starts. */
#pragma once

#include "lifecycle/run.h"

/* Settles a waiting task's inputs, and finishes it if it needs no job. */
void screening_screen(Run *run, Task *task);
/* Returns true if the task's job may still start, and otherwise finishes the task. Sets *instance,
   which is NULL in a preview of a new instance. */
bool screening_confirm(Run *run, Task *task, Instance **instance);
/* Returns the skip cause if the account is inactive now or was at the request, or else NULL. */
const char *screening_inactivity(Ledger *ledger, const Task *task);
