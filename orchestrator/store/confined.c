#include "store/confined.h"

#include "store/sqlite/sql.h"
#include "store/tasks.h"
#include "support/list.h"

#define GOOD_REVISION                                                                              \
    "(SELECT r.number FROM stacks s JOIN inputs n ON n.id = s.good_inputs_id"                      \
    " JOIN revisions r ON r.id = n.revision_id WHERE s.id = i.stack_id)"
#define FROM_TASKS " FROM tasks WHERE operation_id = ?1" AMONG(2, "account_id")

int confined_count_instances(Store *store, Id set_id, int revision, const json_t *accounts)
{
    return (int)sql_int(store,
                        "SELECT count(*) FROM instances i WHERE set_id = ?1"
                        " AND (?2 = 0 OR ?2 = " GOOD_REVISION ")" AMONG(3, "account_id"),
                        ARGS(ID(set_id), INT(revision), JSON(accounts)));
}

bool confined_has_task(Store *store, Id operation_id, const json_t *accounts)
{
    return sql_int(store, "SELECT 1" FROM_TASKS " LIMIT 1", ARGS(ID(operation_id), JSON(accounts)));
}

static void *read_json(Row *row)
{
    return row_json(row);
}

json_t *confined_task_counts(Store *store, Id operation_id, const json_t *accounts)
{
    return sql_one(store,
                   "SELECT json_group_object(region, json(counts)) FROM"
                   " (SELECT region, json_group_object(status, number) AS counts FROM"
                   " (SELECT region, status, count(*) AS number" FROM_TASKS
                   " GROUP BY region, status) GROUP BY region)",
                   ARGS(ID(operation_id), JSON(accounts)), read_json);
}

int confined_count_changing(Store *store, Id operation_id, const json_t *accounts)
{
    return (int)sql_int(store,
                        "SELECT count(*)" FROM_TASKS
                        " AND (SELECT shape NOT NULL FROM plans WHERE task_id = tasks.id)",
                        ARGS(ID(operation_id), JSON(accounts)));
}

int confined_count_deviating(Store *store, Id operation_id, const json_t *accounts)
{
    return (int)sql_int(store, "SELECT count(*)" FROM_TASKS " AND deviation NOT NULL",
                        ARGS(ID(operation_id), JSON(accounts)));
}

GPtrArray *confined_finished_tasks(Store *store, Id operation_id, Page page, const json_t *accounts)
{
    if (!accounts)
        return tasks_finished(store, operation_id, page);
    g_autoptr(json_t) ids = sql_one(
        store,
        "SELECT json_group_array(id) FROM (SELECT id" FROM_TASKS
        " AND finish_order > 0 ORDER BY finish_order LIMIT ?3 OFFSET ?4)",
        ARGS(ID(operation_id), JSON(accounts), INT(page.limit), INT(page.after)), read_json);
    GPtrArray *tasks = list_new(task_free);
    JSON_EACH (id, ids) {
        Task *task = tasks_get(store, json_integer_value(id));
        if (task)
            g_ptr_array_add(tasks, task);
    }
    return tasks;
}

gint64 confined_passed_waves(Store *store, Id change_id)
{
    return sql_int(store, "SELECT passed FROM changes WHERE id = ?", ARGS(ID(change_id)));
}

GPtrArray *confined_accounts_of_set(Store *store, Id set_id)
{
    return sql_strings(store,
                       "SELECT account_id FROM instances WHERE set_id = ?1 UNION"
                       " SELECT account_id FROM tasks WHERE operation_id IN (SELECT id FROM"
                       " operations WHERE set_id = ?1 AND NOT finished AND mode = 'run')",
                       ARGS(ID(set_id)));
}

GPtrArray *confined_accounts_of_tasks(Store *store, Id operation_id, bool only_unfinished)
{
    return sql_strings(store,
                       "SELECT DISTINCT account_id FROM tasks WHERE operation_id = ?"
                       " AND (NOT ? OR finish_order IS NULL)",
                       ARGS(ID(operation_id), INT(only_unfinished)));
}

GPtrArray *confined_accounts_in_waves(Store *store, Id operation_id, int first, int last)
{
    return sql_strings(store,
                       "SELECT DISTINCT account_id FROM tasks WHERE operation_id = ?"
                       " AND finish_order IS NULL AND wave BETWEEN ? AND ?",
                       ARGS(ID(operation_id), INT(first), INT(last)));
}

#define HAS_NO_TASK(row)                                                                           \
    " AND NOT EXISTS (SELECT 1 FROM tasks t WHERE t.operation_id = ?1 AND t.region = " row         \
    ".region AND t.account_id = " row ".account_id)"
#define MEMBERS_LEFT_OUT                                                                           \
    "SELECT account_id FROM change_members m WHERE change_id = ?2 AND state != "                   \
    "'reached'" HAS_NO_TASK("m")
#define INSTANCES_LEFT_OUT                                                                         \
    "SELECT account_id FROM instances i WHERE set_id = ?3 AND ?4 > 0"                              \
    " AND ?4 IS NOT " GOOD_REVISION HAS_NO_TASK("i")

GPtrArray *confined_accounts_left_out(Store *store, const Operation *operation, int revision)
{
    return sql_strings(
        store, MEMBERS_LEFT_OUT " UNION " INSTANCES_LEFT_OUT,
        ARGS(ID(operation->id), ID(operation->change_id), ID(operation->set_id), INT(revision)));
}
