/* What a set and its operations have in some accounts, for a caller who is kept to those.
   `accounts` is a JSON list of ids, or NULL for all. */
#pragma once

#include "model/page.h"
#include "model/records.h"
#include "store/store.h"

/* With a `revision`, counts only those that have it. */
int confined_count_instances(Store *store, Id set_id, int revision, const json_t *accounts);
bool confined_has_task(Store *store, Id operation_id, const json_t *accounts);
/* Returns {region: {status: count}}. */
json_t *confined_task_counts(Store *store, Id operation_id, const json_t *accounts);
/* Count the plans with changes, and the tasks that differ from their review. */
int confined_count_changing(Store *store, Id operation_id, const json_t *accounts);
int confined_count_deviating(Store *store, Id operation_id, const json_t *accounts);
/* As tasks_finished, but `page.after` counts only the tasks in those accounts. */
GPtrArray *confined_finished_tasks(Store *store, Id operation_id, Page page,
                                   const json_t *accounts);

/* A bit for each wave whose checks the change has passed. */
gint64 confined_passed_waves(Store *store, Id change_id);

/* The rest return the ids of accounts. */

/* Those with an instance, or with a task of an unfinished rollout. */
GPtrArray *confined_accounts_of_set(Store *store, Id set_id);
GPtrArray *confined_accounts_of_tasks(Store *store, Id operation_id, bool only_unfinished);
/* Those with an unfinished task in a wave from `first` to `last`. */
GPtrArray *confined_accounts_in_waves(Store *store, Id operation_id, int first, int last);
/* Those that the operation leaves out, and that its change or revision has yet to reach. */
GPtrArray *confined_accounts_left_out(Store *store, const Operation *operation, int revision);
