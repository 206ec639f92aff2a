#include "store/census.h"

#include "store/sqlite/sql.h"

static void *read_entry(Row *row)
{
    Instance *instance = g_new0(Instance, 1);
    Stack *stack = &instance->stack;
    instance->id = row_int(row);
    instance->account_id = row_text(row);
    instance->account_name = row_text(row);
    instance->region = row_text(row);
    instance->status = row_instance_status(row, NULL);
    instance->unsettled = row_int(row);
    instance->latest_operation_id = row_int(row);
    instance->last_job = row_enum(row, LAST_JOB_NAMES);
    instance->failed_operation_id = row_int(row);
    stack->attempted_inputs_id = row_int(row);
    stack->good_inputs_id = row_int(row);
    stack->good_revision = (int)row_int(row);
    stack->last_attempt_ok = row_int(row);
    stack->drifted = row_int(row);
    stack->drift_check_time = row_int(row);
    stack->failed_check_id = row_int(row);
    stack->finding_id = row_int(row);
    return instance;
}

GPtrArray *census_read(Store *store, Id set_id)
{
    return sql_marked(
        store,
        "SELECT i.id, i.account_id, i.account_name, i.region, i.status, i.unsettled,"
        " i.latest_operation_id, i.last_job, i.failed_operation_id, s.attempted_inputs_id,"
        " s.good_inputs_id, r.number, s.last_attempt_ok, s.drifted, s.drift_check_time,"
        " s.failed_check_id, s.finding_id FROM instances i JOIN stacks s ON s.id = i.stack_id"
        " LEFT JOIN inputs n ON n.id = s.good_inputs_id"
        " LEFT JOIN revisions r ON r.id = n.revision_id"
        " WHERE i.set_id = ? ORDER BY i.id",
        ARGS(ID(set_id)), read_entry, (GDestroyNotify)instance_free, offsetof(Instance, damage));
}
