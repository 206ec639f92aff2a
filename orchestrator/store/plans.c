#include "store/plans.h"

#include "model/grouping.h"
#include "store/sqlite/damage.h"
#include "store/sqlite/sql.h"

#include <string.h>

#define SELECT_MARKS "SELECT task_id, inputs_hash, state_mark, shape, destructive FROM plans"

void plans_begin(Store *store, Id operation_id, const Plan *plan)
{
    sql_run(
        store,
        "INSERT OR REPLACE INTO plans (task_id, operation_id, inputs_hash, state_mark) VALUES (?, "
        "?, ?, ?)",
        ARGS(ID(plan->task_id), ID(operation_id), TEXT(plan->inputs_hash), TEXT(plan->state_mark)));
}

/* Stored in place of a saved plan, where one can be approved but there is no file. */
static const char NO_PLAN_FILE[] = "-";

void plans_finish(Store *store, const Plan *plan)
{
    g_autoptr(GBytes) placeholder =
        plan->is_approvable ? g_bytes_new_static(NO_PLAN_FILE, sizeof NO_PLAN_FILE - 1) : NULL;
    sql_run(store,
            "UPDATE plans SET shape = ?, destructive = ?, changes = ?, saved_plan = ?, items = ?, "
            "warnings = ? WHERE task_id = ?",
            ARGS(TEXT(plan->shape), INT(plan->destructive), SEALED_JSON(plan->changes),
                 SEALED_BYTES(plan->saved_plan ? plan->saved_plan : placeholder),
                 SEALED_JSON(plan->items), SEALED_JSON(plan->warnings), ID(plan->task_id)));
}

static void *read_marks(Row *row)
{
    Plan *plan = g_new0(Plan, 1);
    plan->task_id = row_int(row);
    plan->inputs_hash = row_text(row);
    plan->state_mark = row_text(row);
    plan->shape = row_text(row);
    plan->destructive = row_int(row);
    return plan;
}

Plan *plans_get_marks(Store *store, Id task_id)
{
    return sql_one(store, SELECT_MARKS " WHERE task_id = ?", ARGS(INT(task_id)), read_marks);
}

static void *read_bytes(Row *row)
{
    return row_sealed_bytes(row);
}

GBytes *plans_saved(Store *store, Id task_id)
{
    return sql_one(store, "SELECT saved_plan FROM plans WHERE task_id = ?", ARGS(INT(task_id)),
                   read_bytes);
}

void plans_add_files(Store *store, const Task *task, GBytes *files)
{
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, files);
    g_autofree char *hash = vault_hash(store->vault, checksum);
    bool is_stored = sql_int(
        store,
        "SELECT 1 FROM plans WHERE operation_id = ? AND files_hash = ? AND files IS NOT NULL",
        ARGS(ID(task->operation_id), TEXT(hash)));
    sql_run(store, "UPDATE plans SET files_hash = ?, files = ? WHERE task_id = ?",
            ARGS(TEXT(hash), SEALED_BYTES(is_stored ? NULL : files), ID(task->id)));
}

GBytes *plans_files(Store *store, Id task_id)
{
    GBytes *files = sql_one(store,
                            "SELECT h.files FROM plans p CROSS JOIN plans h USING (operation_id, "
                            "files_hash) WHERE p.task_id = ? AND h.files IS NOT NULL",
                            ARGS(ID(task_id)), read_bytes);
    /* A plan must not be applied without its files. */
    if (!files)
        sql_find_damage(store,
                        "SELECT task_id FROM plans WHERE task_id = ? AND files_hash IS NOT NULL",
                        ARGS(ID(task_id)));
    return files;
}

static json_t *select_list(Store *store, const char *sql, Id task_id)
{
    g_autofree char *text = sql_sealed_text(store, sql, ARGS(ID(task_id)));
    return text ? json_parse(text, strlen(text), JSON_ALLOW_NUL) : json_array();
}

json_t *plans_changes_with_digests(Store *store, Id task_id)
{
    return select_list(store, "SELECT changes FROM plans WHERE task_id = ?", task_id);
}

json_t *plans_changes(Store *store, Id task_id)
{
    json_t *changes = plans_changes_with_digests(store, task_id);
    changes_drop_digests(changes);
    return changes;
}

json_t *plans_items(Store *store, Id task_id)
{
    return select_list(store, "SELECT items FROM plans WHERE task_id = ?", task_id);
}

void plans_save_known_drift(Store *store, Id task_id, const json_t *findings)
{
    sql_run(store, "UPDATE plans SET known_drift = ? WHERE task_id = ?",
            ARGS(SEALED_JSON(findings), ID(task_id)));
}

json_t *plans_known_drift(Store *store, Id task_id)
{
    return select_list(store, "SELECT known_drift FROM plans WHERE task_id = ?", task_id);
}

json_t *plans_warnings(Store *store, Id task_id)
{
    return select_list(store, "SELECT warnings FROM plans WHERE task_id = ?", task_id);
}

GPtrArray *plans_with_warnings(Store *store, Id operation_id)
{
    return sql_all(
        store,
        SELECT_MARKS
        " WHERE task_id IN (SELECT id FROM tasks WHERE operation_id = ?) AND warnings IS NOT NULL",
        ARGS(ID(operation_id)), read_marks, (GDestroyNotify)plan_free);
}

Id plans_find_saved(Store *store, const char *preview_uuid, Place place)
{
    return sql_int(
        store,
        "SELECT t.id FROM operations o JOIN tasks t ON t.operation_id = o.id JOIN plans p ON "
        "p.task_id = t.id"
        " WHERE o.uuid = ? AND t.region = ? AND t.account_id = ? AND p.saved_plan IS NOT NULL",
        ARGS(TEXT(preview_uuid), TEXT(place.region), TEXT(place.account_id)));
}

GPtrArray *plans_with_changes(Store *store, Id operation_id)
{
    return sql_all(store,
                   SELECT_MARKS " WHERE operation_id = ? AND shape IS NOT NULL ORDER BY task_id",
                   ARGS(ID(operation_id)), read_marks, (GDestroyNotify)plan_free);
}

static void *read_counts(Row *row)
{
    PlanCounts *counts = g_new(PlanCounts, 1);
    counts->changing = (int)row_int(row);
    counts->destructive = (int)row_int(row);
    counts->reviewed = (int)row_int(row);
    return counts;
}

PlanCounts plans_count(Store *store, Id operation_id)
{
    g_autofree PlanCounts *counts =
        sql_one(store,
                "SELECT count(*), sum(destructive), sum(reviewed) FROM plans"
                " WHERE operation_id = ? AND shape IS NOT NULL",
                ARGS(ID(operation_id)), read_counts);
    return counts ? *counts : (PlanCounts){0};
}

void plans_mark_reviewed(Store *store, Id task_id)
{
    sql_run(store, "UPDATE plans SET reviewed = 1 WHERE task_id = ?", ARGS(ID(task_id)));
}

void plans_take_over(Store *store, const Task *task, Id from_task_id)
{
    g_autoptr(GBytes) files = plans_files(store, from_task_id);
    if (store_has_damage(store))
        return;
    sql_run(
        store,
        "INSERT OR REPLACE INTO plans (task_id, operation_id, inputs_hash, state_mark, shape,"
        " destructive, changes, saved_plan, items, warnings) SELECT ?, ?, inputs_hash, state_mark,"
        " shape, destructive, changes, saved_plan, items, warnings FROM plans WHERE task_id = ?",
        ARGS(ID(task->id), ID(task->operation_id), ID(from_task_id)));
    if (files)
        plans_add_files(store, task, files);
    sql_run(store, "UPDATE plans SET state_mark = 'taken over' WHERE task_id = ?",
            ARGS(ID(from_task_id)));
}

void plans_discard(Store *store, const char *preview_uuid)
{
    sql_run(store,
            "UPDATE plans SET saved_plan = NULL, files_hash = NULL, files = NULL"
            " WHERE saved_plan IS NOT NULL"
            " AND operation_id = (SELECT id FROM operations WHERE uuid = ?)",
            ARGS(TEXT(preview_uuid)));
}

/* Every request runs this, so it steps through the index to the few operations that have any. */
void plans_discard_before(Store *store, gint64 time)
{
    sql_run(store,
            "WITH RECURSIVE holders (holder) AS ("
            " SELECT min(operation_id) FROM plans WHERE saved_plan IS NOT NULL UNION ALL SELECT ("
            "  SELECT min(operation_id) FROM plans WHERE saved_plan IS NOT NULL"
            "  AND operation_id > holder) FROM holders WHERE holder NOT NULL)"
            " UPDATE plans SET saved_plan = NULL, files_hash = NULL, files = NULL"
            " WHERE saved_plan IS NOT NULL AND operation_id IN"
            " (SELECT id FROM holders CROSS JOIN operations ON id = holder"
            "  WHERE mode = 'preview' AND create_time < ? AND uuid NOT IN"
            "  (SELECT preview FROM operations WHERE NOT finished AND preview NOT NULL))",
            ARGS(INT(time)));
}
