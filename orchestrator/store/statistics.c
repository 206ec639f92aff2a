#include "store/statistics.h"

#include "store/sqlite/sql.h"

int statistics_sets(Store *store)
{
    return (int)sql_int(
        store, "SELECT count(*) FROM stack_sets WHERE delete_time IS NULL AND stack_region IS NULL",
        ARGS(NO_ARGS));
}

int statistics_unfinished_operations(Store *store)
{
    return (int)sql_int(store, "SELECT count(*) FROM operations WHERE NOT finished", ARGS(NO_ARGS));
}

int statistics_running_tasks(Store *store)
{
    return (int)sql_int(store, "SELECT count(*) FROM tasks WHERE running_stack_id IS NOT NULL",
                        ARGS(NO_ARGS));
}

static void *read_status_count(Row *row)
{
    int *pair = g_new(int, 2);
    pair[0] = row_instance_status(row, NULL);
    pair[1] = (int)row_int(row);
    return pair;
}

void statistics_instances(Store *store, int *counts)
{
    g_autoptr(GPtrArray) pairs =
        sql_all(store, "SELECT status, count(*) FROM instances GROUP BY status", ARGS(NO_ARGS),
                read_status_count, g_free);
    FOR_EACH (const int, pair, pairs)
        counts[pair[0]] += pair[1];
}

int statistics_operations_awaiting_approval(Store *store)
{
    return (int)sql_int(
        store, "SELECT count(*) FROM operations WHERE NOT finished AND phase IN (?, ?, ?)",
        ARGS(TEXT(PHASE_NAMES[PHASE_AWAITING_APPROVAL]), TEXT(PHASE_NAMES[PHASE_AT_GATE]),
             TEXT(PHASE_NAMES[PHASE_AWAITING_RESUME])));
}

/* A repair's failure is in the operation that follows its drift check. */
int statistics_failing_schedules(Store *store)
{
    return (int)sql_int(store,
                        "SELECT count(*) FROM schedules s"
                        " LEFT JOIN operations run ON run.uuid = s.last_operation"
                        " LEFT JOIN operations repair ON repair.uuid = run.follow_up"
                        " WHERE s.last_error IS NOT NULL OR EXISTS (SELECT 1 FROM operation_regions"
                        "  WHERE operation_id IN (run.id, repair.id) AND failed > 0)",
                        ARGS(NO_ARGS));
}

gint64 statistics_next_schedule_time(Store *store)
{
    return sql_int(store, "SELECT min(next_time) FROM schedules", ARGS(NO_ARGS));
}

gint64 statistics_organization_time(Store *store)
{
    return sql_int(store, "SELECT read_time FROM organization", ARGS(NO_ARGS));
}
