/* Tasks, and the logs of their jobs. */
#pragma once

#include "store/store.h"

/* Stores the task as waiting. */
void tasks_insert(Store *store, const Task *task);
void tasks_set_inputs(Store *store, Task *task, Id inputs_id);
void tasks_set_wave(Store *store, Id task_id, int wave);
/* These two update the task and its row, and save its cause and reason. `stack_id` is 0 for a
   read-only task. */
void tasks_begin_attempt(Store *store, Task *task, TaskStep step, Id stack_id);
void tasks_finish(Store *store, Task *task, TaskStatus status, int finish_order);

Task *tasks_get(Store *store, Id task_id);
/* Oldest first. */
GPtrArray *tasks_list(Store *store, Id operation_id, ListFilter filter, Page page);
/* Oldest first. It reads no other tasks of the operation. */
GPtrArray *tasks_running(Store *store, Id operation_id, Page page);
/* In the order they finished; the page's key is finish_order. */
GPtrArray *tasks_finished(Store *store, Id operation_id, Page page);
Task *tasks_find(Store *store, Id operation_id, Place place);
/* Returns the oldest waiting task in the wave and region. */
Task *tasks_next_waiting(Store *store, Id operation_id, int wave, const char *region);
/* Counts in every region if `region` is NULL. */
int tasks_count_waiting(Store *store, Id operation_id, int wave, const char *region);
int tasks_count_deviating(Store *store, Id operation_id);
/* Whether auto-deploy asked for an instance at `place` with this placement, and was refused. */
bool tasks_were_declined(Store *store, Id set_id, Place place, const char *placement);
/* Returns the accounts in which auto-deploy has asked for a destroy since `time`. */
GPtrArray *tasks_accounts_destroyed_since(Store *store, Id set_id, gint64 time);
/* Returns the accounts in which any set of this owner has an unfinished deletion. */
GPtrArray *tasks_accounts_being_deleted(Store *store, const char *owner_id);
/* Returns the tasks that found drift, newest first. */
GPtrArray *tasks_drifted(Store *store, Id set_id, ListFilter filter, Page page);
/* The attempt ids of all running tasks in the home. */
GPtrArray *tasks_live_attempts(Store *store);
/* Whether a job of this operation ended with its outcome unknown. */
bool tasks_any_lost(Store *store, Id operation_id);
#define ACTION_BIT(action) (1U << (action))
#define ANY_ACTION (~0U)
/* Returns the newest unfinished task at `place` of an accepted operation with one of `actions`, or
   NULL. With ANY_ACTION, operations that are not yet accepted count too. */
Task *tasks_last_pending(Store *store, Id set_id, Place place, unsigned actions);
/* Returns the tasks that deploy or delete the instance's stack, newest first; the page's key is
   operation_id. For a set's instance, tasks that ended without a job are left out. */
GPtrArray *tasks_of_stack(Store *store, const StackSet *set, const Instance *instance, Page page);
/* Returns the task of an operation that has only one. */
Task *tasks_first(Store *store, Id operation_id);

typedef struct {
    TaskStep step;
    char *log;
} JobLog;

void job_log_free(JobLog *log);
void tasks_add_log(Store *store, const Task *task, Id stack_id, const char *log,
                   const json_t *events);
/* A JobLog for each of the task's jobs, oldest first. */
GPtrArray *tasks_logs(Store *store, Id task_id);
/* Returns the events of all the task's jobs, oldest first. */
json_t *tasks_events(Store *store, Id task_id);

/* These three are as in lifecycle/ledger.h. */
gint64 tasks_first_declined(Store *store, Id set_id, Place place, const char *placement);
GPtrArray *tasks_postponed(Store *store, Id operation_id, Page page);
void tasks_save_retries(Store *store, const Task *task);
