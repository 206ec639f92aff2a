/* What previews, drift checks and the checks before a deployment find. */
#pragma once

#include "store/store.h"

/* Stores the plan's inputs hash and state mark, as its job starts. */
void plans_begin(Store *store, Id operation_id, const Plan *plan);
/* Stores the rest of the plan, once its job has ended. */
void plans_finish(Store *store, const Plan *plan);
/* Stores the files of the task's saved plan, unless another plan of its operation has the same. */
void plans_add_files(Store *store, const Task *task, GBytes *files);
/* Returns NULL if the plan has none. */
GBytes *plans_files(Store *store, Id task_id);

/* Neither reads the plan's changes. Only plans_saved reads the saved plan, which can be large. */
Plan *plans_get_marks(Store *store, Id task_id);
GBytes *plans_saved(Store *store, Id task_id);
json_t *plans_changes(Store *store, Id task_id);
/* For comparing plans only; see CHANGES_DIGEST. */
json_t *plans_changes_with_digests(Store *store, Id task_id);
json_t *plans_items(Store *store, Id task_id);
json_t *plans_warnings(Store *store, Id task_id);
/* What a drift check found and ignored. Save it after plans_finish. */
void plans_save_known_drift(Store *store, Id task_id, const json_t *findings);
json_t *plans_known_drift(Store *store, Id task_id);
/* The preview's task at this place if its plan is still saved; else 0. */
Id plans_find_saved(Store *store, const char *preview_uuid, Place place);
/* Returns the plans that change something, in task order, without their changes or saved plans. */
GPtrArray *plans_with_changes(Store *store, Id operation_id);
GPtrArray *plans_with_warnings(Store *store, Id operation_id);
PlanCounts plans_count(Store *store, Id operation_id);

void plans_mark_reviewed(Store *store, Id task_id);
/* Gives the task a copy of another's plan, which then matches no state any more. */
void plans_take_over(Store *store, const Task *task, Id from_task_id);

/* Saved plans hold secrets and states, so they are discarded once they are of no more use. */
void plans_discard(Store *store, const char *preview_uuid);
void plans_discard_before(Store *store, gint64 time);
