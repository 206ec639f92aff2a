#include "store/census.h"

#include "store/sqlite/sql.h"

/* The instances of set ?1 in block ?2. */
#define IN_BLOCK " WHERE i.set_id = ?1 AND i.id BETWEEN ?2 << 10 AND (?2 << 10) + 1023"
#define PLACEMENT_MARK                                                                             \
    "ifnull((SELECT sum(placement_version) FROM instance_blocks WHERE set_id = s.id), 0) || scope"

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
    stack->adopted = row_int(row);
    instance->region_disabled = row_int(row);
    stack->hand_edit = row_enum(row, HAND_EDIT_NAMES);
    return instance;
}

GPtrArray *census_read(Store *store, Id set_id, gint64 block)
{
    return sql_marked(
        store,
        "SELECT i.id, i.account_id, i.account_name, i.region, i.status, i.unsettled,"
        " i.latest_operation_id, i.last_job, i.failed_operation_id, s.attempted_inputs_id,"
        " s.good_inputs_id, r.number, s.last_attempt_ok, s.drifted, s.drift_check_time,"
        " s.failed_check_id, s.finding_id, s.adopted, i.region_disabled, s.hand_edit"
        " FROM instances i JOIN stacks s ON s.id = i.stack_id"
        " LEFT JOIN inputs n ON n.id = s.good_inputs_id"
        " LEFT JOIN revisions r ON r.id = n.revision_id" IN_BLOCK " ORDER BY i.id",
        ARGS(ID(set_id), INT(block)), read_entry, (GDestroyNotify)instance_free,
        offsetof(Instance, damage));
}

GPtrArray *census_accounts(Store *store, Id set_id, gint64 block)
{
    return sql_strings(
        store, "SELECT DISTINCT account_id FROM instances i INDEXED BY instances_by_set" IN_BLOCK,
        ARGS(ID(set_id), INT(block)));
}

static void *read_version(Row *row)
{
    BlockVersion *block = g_new(BlockVersion, 1);
    block->number = row_int(row);
    block->version = row_int(row);
    block->placement_version = row_int(row);
    block->removals = row_int(row);
    return block;
}

GPtrArray *census_versions(Store *store, Id set_id)
{
    return sql_all(store,
                   "SELECT block, version, placement_version, removals FROM instance_blocks"
                   " WHERE set_id = ? ORDER BY block",
                   ARGS(ID(set_id)), read_version, g_free);
}

gint64 census_version(Store *store, Id set_id)
{
    return sql_int(store, "SELECT sum(version) FROM instance_blocks WHERE set_id = ?",
                   ARGS(ID(set_id)));
}

char *census_placement_mark(Store *store, Id set_id)
{
    return sql_text(store, "SELECT " PLACEMENT_MARK " FROM stack_sets s WHERE id = ?",
                    ARGS(ID(set_id)));
}

static void *read_mark(Row *row)
{
    PlacementMark *mark = g_new(PlacementMark, 1);
    mark->set_id = row_int(row);
    mark->mark = row_text(row);
    return mark;
}

static void mark_free(void *mark)
{
    g_free(((PlacementMark *)mark)->mark);
    g_free(mark);
}

GPtrArray *census_placement_marks(Store *store, const char *owner_id)
{
    return sql_all(store,
                   "SELECT id, " PLACEMENT_MARK " FROM stack_sets s WHERE delete_time IS NULL"
                   " AND auto_deployer NOT NULL AND +owner_id = ? ORDER BY id",
                   ARGS(TEXT(owner_id)), read_mark, mark_free);
}
