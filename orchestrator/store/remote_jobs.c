#include "store/remote_jobs.h"

#include "store/instances.h"
#include "store/sqlite/sql.h"
#include "store/tasks.h"

GPtrArray *remote_jobs_attempts(Store *store, Id operation_id)
{
    return sql_strings(store,
                       "SELECT attempt_id FROM tasks INDEXED BY tasks_running"
                       " WHERE running_stack_id IS NOT NULL AND operation_id = ? ORDER BY id",
                       ARGS(ID(operation_id)));
}

Id remote_jobs_operation(Store *store, const char *attempt_id)
{
    return sql_int(store,
                   "SELECT operation_id FROM tasks INDEXED BY tasks_running"
                   " WHERE running_stack_id IS NOT NULL AND attempt_id = ?",
                   ARGS(TEXT(attempt_id)));
}

Instance *remote_jobs_find_instance(Store *store, Place place, const char *name)
{
    Id set_id = sql_int(
        store,
        "SELECT set_id FROM instances i JOIN stacks s ON s.id = i.stack_id"
        " WHERE account_id = ? AND region = ? AND ? || s.uuid = ?",
        ARGS(TEXT(place.account_id), TEXT(place.region), TEXT(INSTANCE_STACK_PREFIX), TEXT(name)));
    return set_id ? instances_find(store, set_id, place) : NULL;
}

Task *remote_jobs_last_lost(Store *store, const Instance *instance)
{
    Id task_id = sql_int(store,
                         "SELECT max(t.id) FROM instances i JOIN operations o USING (set_id)"
                         " JOIN tasks t ON t.operation_id = o.id AND t.region = i.region"
                         " AND t.account_id = i.account_id"
                         " WHERE i.id = ? AND t.status = 'failed' AND t.cause = ?",
                         ARGS(ID(instance->id), TEXT(CAUSE_INOPERABLE)));
    return task_id ? tasks_get(store, task_id) : NULL;
}
