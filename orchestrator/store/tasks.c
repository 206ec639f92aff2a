#include "store/tasks.h"

#include "store/sqlite/sql.h"

#define SELECT_TASKS                                                                               \
    "SELECT t.id, operation_id, account_id, region, account_name, units, inputs_id, as_of,"        \
    " t.status, step, attempt_id, cause, reason, finish_order, start_time, end_time, t.wave,"      \
    " rolled_back, placement, coverage, ifnull(asked_inputs_id, inputs_id),"                       \
    " deviation, retries, retry_time, retry_marks FROM tasks t"

/* With OR FAIL, SQLite copies no pages to undo this one statement. A failure undoes the whole
   transaction in any case. */
#define UPDATE_STATUS "UPDATE OR FAIL tasks SET status = "

static void *read_task(Row *row)
{
    Task *task = g_new0(Task, 1);
    task->id = row_int(row);
    task->operation_id = row_int(row);
    task->account_id = row_text(row);
    task->region = row_text(row);
    task->account_name = row_text(row);
    task->units = row_text(row);
    task->inputs_id = row_int(row);
    task->as_of = row_int(row);
    task->status = row_enum(row, TASK_STATUS_NAMES);
    task->step = row_enum(row, TASK_STEP_NAMES);
    task->attempt_id = row_text(row);
    task_set_public_cause(task, row_text(row));
    task->reason = row_text(row);
    task->finish_order = (int)row_int(row);
    task->start_time = row_int(row);
    task->end_time = row_int(row);
    task->wave = row_wave(row);
    task->rolled_back = row_int(row);
    task->placement = row_text(row);
    task->coverage = (unsigned)row_int(row);
    task->asked_inputs_id = row_int(row);
    task->deviation = row_text(row);
    task->retries = (int)row_int(row);
    task->retry_time = row_int(row);
    task->retry_marks = (unsigned)row_int(row);
    return task;
}

void tasks_insert(Store *store, const Task *task)
{
    sql_run(store,
            "INSERT OR FAIL INTO tasks (operation_id, account_id, region, account_name, units, "
            "inputs_id,"
            " as_of, cause, placement, coverage) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ARGS(ID(task->operation_id), TEXT(task->account_id), TEXT(task->region),
                 TEXT(task->account_name), TEXT(task->units), ID(task->inputs_id), INT(task->as_of),
                 TEXT(task->inactivity), TEXT(task->placement), INT(task->coverage)));
}

void tasks_set_inputs(Store *store, Task *task, Id inputs_id)
{
    if (task->inputs_id != inputs_id)
        sql_run(store,
                "UPDATE tasks SET asked_inputs_id = ifnull(asked_inputs_id, inputs_id),"
                " inputs_id = ? WHERE id = ?",
                ARGS(ID(inputs_id), ID(task->id)));
    task->inputs_id = inputs_id;
}

void tasks_set_wave(Store *store, Id task_id, int wave)
{
    sql_run(store, "UPDATE tasks SET wave = ? WHERE id = ?", ARGS(INT(wave), ID(task_id)));
}

Task *tasks_find(Store *store, Id operation_id, Place place)
{
    return sql_one(store, SELECT_TASKS " WHERE operation_id = ? AND region = ? AND account_id = ?",
                   ARGS(ID(operation_id), TEXT(place.region), TEXT(place.account_id)), read_task);
}

Task *tasks_next_waiting(Store *store, Id operation_id, int wave, const char *region)
{
    return sql_one(store,
                   SELECT_TASKS " INDEXED BY tasks_waiting WHERE status = 'waiting' AND "
                                "operation_id = ? AND wave = ? AND region = ? ORDER BY id LIMIT 1",
                   ARGS(ID(operation_id), INT(wave), TEXT(region)), read_task);
}

int tasks_count_waiting(Store *store, Id operation_id, int wave, const char *region)
{
    return (int)sql_int(store,
                        "SELECT count(*) FROM tasks INDEXED BY tasks_waiting WHERE status = "
                        "'waiting' AND operation_id = ? AND wave = ?"
                        " AND region BETWEEN ifnull(?3, '') AND ifnull(?3, x'ff')",
                        ARGS(ID(operation_id), INT(wave), TEXT(region)));
}

#define DECLINED_REQUESTS                                                                          \
    " FROM operations o CROSS JOIN tasks t ON t.operation_id = o.id WHERE set_id = ? AND kind = ?" \
    " AND NOT accepted AND t.region = ? AND t.account_id = ? AND t.placement = ?"
#define DECLINED_ARGS                                                                              \
    ID(set_id), TEXT(KIND_NAMES[KIND_AUTO_DEPLOY]), TEXT(place.region), TEXT(place.account_id),    \
        TEXT(placement)

bool tasks_were_declined(Store *store, Id set_id, Place place, const char *placement)
{
    return sql_int(store, "SELECT 1" DECLINED_REQUESTS " AND catch_up_time NOT BETWEEN 1 AND ?",
                   ARGS(DECLINED_ARGS, INT(now_ms())));
}

gint64 tasks_first_declined(Store *store, Id set_id, Place place, const char *placement)
{
    return sql_int(store, "SELECT min(o.create_time)" DECLINED_REQUESTS, ARGS(DECLINED_ARGS));
}

GPtrArray *tasks_accounts_destroyed_since(Store *store, Id set_id, gint64 time)
{
    return sql_strings(
        store,
        "SELECT DISTINCT account_id FROM operations o JOIN tasks t ON t.operation_id = o.id"
        " WHERE set_id = ? AND o.create_time >= ? AND kind = ?",
        ARGS(ID(set_id), INT(time), TEXT(KIND_NAMES[KIND_AUTO_DELETE])));
}

GPtrArray *tasks_accounts_being_deleted(Store *store, const char *owner_id)
{
    return sql_strings(
        store,
        "SELECT DISTINCT account_id FROM tasks WHERE finish_order IS NULL AND operation_id IN"
        " (SELECT id FROM operations WHERE NOT finished AND mode = 'run' AND action = ?"
        "  AND (SELECT owner_id FROM stack_sets WHERE id = set_id) = ?)",
        ARGS(TEXT(ACTION_NAMES[ACTION_DELETE]), TEXT(owner_id)));
}

GPtrArray *tasks_drifted(Store *store, Id set_id, ListFilter filter, Page page)
{
    return sql_all(
        store,
        PAGED(page,
              SELECT_TASKS
              " WHERE id IN (SELECT task_id FROM plans WHERE shape IS NOT NULL AND operation_id IN"
              " (SELECT id FROM operations WHERE set_id = ? AND mode = 'drift'))" MATCHES(
                  2, "account_id") MATCHES(3, "region"),
              "id"),
        ARGS(ID(set_id), TEXT(filter.account_id), TEXT(filter.region), PAGE_ARGS(page)), read_task,
        (GDestroyNotify)task_free);
}

void tasks_begin_attempt(Store *store, Task *task, TaskStep step, Id stack_id)
{
    task->status = TASK_RUNNING;
    task->step = step;

    /* The column must be set and unique while a task runs, and no stack has a negative id. */
    Id running_key = stack_id ? stack_id : -task->id;
    g_free(task->attempt_id);
    task->attempt_id = g_uuid_string_random();
    sql_run(store,
            UPDATE_STATUS "'running', step = ?, running_stack_id = ?, attempt_id = ?,"
                          " retry_time = 0,"
                          " cause = ?, reason = ?, start_time = ifnull(start_time, ?) WHERE id = ?",
            ARGS(TEXT(TASK_STEP_NAMES[step]), ID(running_key), TEXT(task->attempt_id),
                 TEXT(task->inactivity), TEXT(task->reason), INT(now_ms()), ID(task->id)));
}

void tasks_save_retries(Store *store, const Task *task)
{
    sql_run(
        store,
        "UPDATE tasks SET reason = ?, retries = ?, retry_time = ?, retry_marks = ? WHERE id = ?",
        ARGS(TEXT(task->reason), INT(task->retries), INT(task->retry_time), INT(task->retry_marks),
             ID(task->id)));
}

void tasks_finish(Store *store, Task *task, TaskStatus status, int finish_order)
{
    task->status = status;
    sql_run(store,
            UPDATE_STATUS
            "?, running_stack_id = NULL, attempt_id = NULL, retry_time = 0, cause = ?,"
            " reason = ?, finish_order = ?, end_time = ?, rolled_back = ? WHERE id = ?",
            ARGS(TEXT(TASK_STATUS_NAMES[status]), TEXT(task_public_cause(task)), TEXT(task->reason),
                 INT(finish_order), INT(now_ms()), INT(task->rolled_back), ID(task->id)));
    if (task->deviation)
        sql_run(store, "UPDATE tasks SET deviation = ? WHERE id = ?",
                ARGS(TEXT(task->deviation), ID(task->id)));
}

int tasks_count_deviating(Store *store, Id operation_id)
{
    return (int)sql_int(store,
                        "SELECT count(*) FROM tasks INDEXED BY tasks_deviating"
                        " WHERE operation_id = ? AND deviation IS NOT NULL",
                        ARGS(ID(operation_id)));
}

Task *tasks_get(Store *store, Id task_id)
{
    return sql_one(store, SELECT_TASKS " WHERE id = ?", ARGS(ID(task_id)), read_task);
}

GPtrArray *tasks_list(Store *store, Id operation_id, ListFilter filter, Page page)
{
    return sql_all(store,
                   SELECT_TASKS
                   " WHERE operation_id = ?1 AND (?2 IS NULL OR status = ?2)"
                   " AND (?3 IS NULL OR account_id = ?3) AND (?4 IS NULL OR region = ?4)"
                   " AND id > ? ORDER BY id LIMIT ?",
                   ARGS(ID(operation_id), TEXT(filter.status), TEXT(filter.account_id),
                        TEXT(filter.region), INT(page.after), INT(page.limit)),
                   read_task, (GDestroyNotify)task_free);
}

GPtrArray *tasks_postponed(Store *store, Id operation_id, Page page)
{
    bool any = sql_int(store, "SELECT sum(skipped) FROM operation_regions WHERE operation_id = ?",
                       ARGS(ID(operation_id)));
    return !any ? list_new(task_free)
                : sql_all(store,
                          SELECT_TASKS
                          " WHERE operation_id = ? AND status = 'skipped' AND cause IN (?, ?, ?, ?)"
                          " AND id > ? ORDER BY id LIMIT ?",
                          ARGS(ID(operation_id), TEXT(CAUSE_FROZEN), TEXT(CAUSE_EXEMPT),
                               TEXT(CAUSE_CHECKED_OUT), TEXT(CAUSE_HELD_BACK), INT(page.after),
                               INT(page.limit)),
                          read_task, (GDestroyNotify)task_free);
}

GPtrArray *tasks_running(Store *store, Id operation_id, Page page)
{
    return sql_all(
        store,
        SELECT_TASKS
        " INDEXED BY tasks_running WHERE running_stack_id NOT NULL AND status = 'running'"
        " AND operation_id = ? AND id > ? ORDER BY id LIMIT ?",
        ARGS(ID(operation_id), INT(page.after), INT(page.limit)), read_task,
        (GDestroyNotify)task_free);
}

GPtrArray *tasks_finished(Store *store, Id operation_id, Page page)
{
    return sql_all(store,
                   SELECT_TASKS
                   " WHERE operation_id = ? AND finish_order > ? ORDER BY finish_order LIMIT ?",
                   ARGS(ID(operation_id), INT(page.after), INT(page.limit)), read_task,
                   (GDestroyNotify)task_free);
}

GPtrArray *tasks_live_attempts(Store *store)
{
    return sql_strings(store, "SELECT attempt_id FROM tasks WHERE running_stack_id IS NOT NULL",
                       ARGS(NO_ARGS));
}

bool tasks_any_lost(Store *store, Id operation_id)
{
    return sql_int(store,
                   "SELECT 1 FROM tasks WHERE operation_id = ? AND status = 'failed' AND cause = ?",
                   ARGS(ID(operation_id), TEXT(CAUSE_INOPERABLE)));
}

Task *tasks_last_pending(Store *store, Id set_id, Place place, unsigned actions)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (Action action = 0; ACTION_NAMES[action]; action++)
        if (actions & ACTION_BIT(action))
            g_string_append_printf(names, "%s ", ACTION_NAMES[action]);
    return sql_one(store,
                   SELECT_TASKS
                   " WHERE operation_id IN (SELECT id FROM operations"
                   "  WHERE set_id = ? AND NOT finished AND mode = 'run' AND instr(?, action)"
                   "  AND (accepted OR NOT ?))"
                   " AND region = ? AND account_id = ? AND finish_order IS NULL"
                   " ORDER BY operation_id DESC LIMIT 1",
                   ARGS(ID(set_id), TEXT(names->str), INT(actions != ANY_ACTION),
                        TEXT(place.region), TEXT(place.account_id)),
                   read_task);
}

GPtrArray *tasks_of_stack(Store *store, const StackSet *set, const Instance *instance, Page page)
{
    return sql_all(
        store,
        PAGED(
            page,
            SELECT_TASKS
            " WHERE operation_id IN (SELECT id FROM operations WHERE set_id = ?1 AND mode = 'run')"
            " AND region = ?2 AND account_id = ?3 AND (?4 OR ((start_time NOT NULL OR end_time IS "
            "NULL) AND ifnull(end_time, ?5) >= ?5))",
            "operation_id"),
        ARGS(ID(set->id), TEXT(instance->region), TEXT(instance->account_id),
             INT(set->kind == SET_OF_ONE_STACK), INT(instance->create_time), PAGE_ARGS(page)),
        read_task, (GDestroyNotify)task_free);
}

Task *tasks_first(Store *store, Id operation_id)
{
    return sql_one(store, SELECT_TASKS " WHERE operation_id = ? LIMIT 1", ARGS(ID(operation_id)),
                   read_task);
}

void job_log_free(JobLog *log)
{
    g_free(log->log);
    g_free(log);
}

void tasks_add_log(Store *store, const Task *task, Id stack_id, const char *log,
                   const json_t *events)
{
    sql_run(store,
            "INSERT INTO job_logs (operation_id, task_id, stack_id, step, events, log) VALUES (?, "
            "?, ?, ?, ?, ?)",
            ARGS(ID(task->operation_id), ID(task->id), ID(stack_id),
                 TEXT(TASK_STEP_NAMES[task->step]), SEALED_JSON(events), SEALED_TEXT(log)));
}

static void *read_log(Row *row)
{
    JobLog *log = g_new(JobLog, 1);
    log->step = row_enum(row, TASK_STEP_NAMES);
    log->log = row_sealed_text(row);
    return log;
}

GPtrArray *tasks_logs(Store *store, Id task_id)
{
    return sql_marked(store, "SELECT step, log FROM job_logs WHERE task_id = ? ORDER BY id",
                      ARGS(ID(task_id)), read_log, (GDestroyNotify)job_log_free,
                      offsetof(JobLog, log));
}

static void *read_events(Row *row)
{
    return row_sealed_json(row);
}

static void free_events(gpointer events)
{
    json_decref(events);
}

json_t *tasks_events(Store *store, Id task_id)
{
    g_autoptr(GPtrArray) jobs =
        sql_all(store, "SELECT events FROM job_logs WHERE task_id = ? ORDER BY id",
                ARGS(INT(task_id)), read_events, free_events);
    json_t *events = json_array();
    FOR_EACH (json_t, job_events, jobs)
        json_array_extend(events, job_events);
    return events;
}
