/* Lookups for attempts that run on other machines. */
#pragma once

#include "store/store.h"

/* The attempt ids of an operation's running tasks, oldest first. Its cost does not grow with the
   fleet. */
GPtrArray *remote_jobs_attempts(Store *store, Id operation_id);
/* Returns the id of the operation whose running task has the attempt, or 0. */
Id remote_jobs_operation(Store *store, const char *attempt_id);
/* Returns the instance of any set at `place` whose stack is called `name`, or NULL. */
Instance *remote_jobs_find_instance(Store *store, Place place, const char *name);
/* The newest task that lost a job of the instance, or NULL. */
Task *remote_jobs_last_lost(Store *store, const Instance *instance);
