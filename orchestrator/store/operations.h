/* Operations, and their counts per region. */
#pragma once

#include "store/store.h"

/* Stores the operation, with `regions` in deployment order, and fills in its id. */
void operations_insert(Store *store, Operation *operation, const GPtrArray *regions);
/* Saves the fields that the lifecycle changes, apart from those that have a function below. */
void operations_save(Store *store, const Operation *operation);
/* Saves the operation's notices and actor. */
void operations_save_texts(Store *store, const Operation *operation);
void operations_mark_overtaken(Store *store, Id operation_id);
void operations_set_engine(Store *store, Id operation_id, const char *engine_id);

Operation *operations_get(Store *store, const char *uuid);
/* Returns at most two of the set's operations whose uuid starts with `prefix`. */
GPtrArray *operations_match(Store *store, Id set_id, const char *prefix);
/* Newest first. */
GPtrArray *operations_list(Store *store, Id set_id, ListFilter filter, Page page);
/* Oldest first. */
GPtrArray *operations_unfinished(Store *store, Id set_id, ListFilter filter);
/* Returns the uuids of the unfinished operations of every set. */
GPtrArray *operations_all_unfinished(Store *store);
bool operations_schedule_is_running(Store *store, Id set_id, const char *schedule);
/* Returns a text that changes when a rollout starts or ends, or a set changes. */
char *operations_activity_mark(Store *store);
/* Returns the unfinished operations of the sets that `operation` depends on, oldest first. */
GPtrArray *operations_unfinished_upstream(Store *store, const Operation *operation);
GPtrArray *operations_of_change(Store *store, Id change_id);
/* The requester of the first accepted operation to propose the revision; or NULL. */
char *operations_proposer(Store *store, Id set_id, int revision);
bool operations_share_a_place(Store *store, Id operation_id, Id other_id);
/* Whether the first has a task in the region, for an account in which the other has any. */
bool operations_share_an_account(Store *store, Id operation_id, const char *region, Id other_id);
/* The uuid of the first accepted operation that has deployed to one of the preview's places since
   the preview began, or that came later and is about to; or NULL. */
char *operations_overtaker(Store *store, const Operation *preview);

/* A RegionTally for each region, in deployment order. */
GPtrArray *operations_tallies(Store *store, Id operation_id);

Operation *operations_get_by_id(Store *store, Id operation_id);
/* Execution plans. The list is newest first. */
Operation *operations_find_plan(Store *store, Id set_id, const char *name);
GPtrArray *operations_list_plans(Store *store, Id set_id, Page page);
/* Also deletes the private revision that the plan proposed. */
void operations_delete_plan(Store *store, const Operation *plan);
/* Reports damaged statuses of the operation's tasks and members, which a query by status would
   miss. */
void operations_check_progress(Store *store, const Operation *operation);
/* These two serve the functions of lifecycle/ledger.h that have the same names. */
void operations_save_accepted_up_to(Store *store, Id operation_id, Id task_id);
Operation *operations_being_accepted(Store *store, Id set_id, Id *accepted_up_to);

/* A review's own previews, or else the rollouts that use its plans; oldest first. */
GPtrArray *operations_of_review(Store *store, const char *review, bool previews);
/* The unfinished previews of that review or, if it is NULL, of any. */
GPtrArray *operations_planning_reviews(Store *store, const char *review);
/* The review's previews of that set, or of a set of that name that did not exist then. */
GPtrArray *operations_reviewing(Store *store, const char *review, Id set_id, const char *set_name);

/* A query for the ids of the operations that have instances to catch up. It takes one step in the
   index for each. */
#define OPERATIONS_TO_CATCH_UP                                                                     \
    "WITH RECURSIVE owing (owing_id) AS (SELECT 0 UNION ALL SELECT (SELECT min(catch_up_id)"       \
    " FROM instances WHERE catch_up_id > owing_id AND catch_up_id != 0) FROM owing"                \
    " WHERE owing_id NOT NULL) SELECT owing_id FROM owing WHERE owing_id > 0"
/* Those of the set, oldest first. */
GPtrArray *operations_to_catch_up(Store *store, Id set_id);
