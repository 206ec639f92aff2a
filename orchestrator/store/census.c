#include "store/census.h"

#include "store/sqlite/sql.h"

static void *read_entry(Row *row)
{
    CensusEntry *entry = g_new(CensusEntry, 1);
    entry->account_id = row_text(row);
    entry->account_name = row_text(row);
    entry->region = row_text(row);
    entry->cause = row_text(row);
    entry->status = row_instance_status(row, NULL);
    entry->good_inputs_id = row_int(row);
    entry->good_revision = (int)row_int(row);
    entry->drifted = row_int(row);
    entry->drift_check_time = row_int(row);
    return entry;
}

static void entry_free(void *data)
{
    CensusEntry *entry = data;
    g_free(entry->account_id);
    g_free(entry->account_name);
    g_free(entry->region);
    g_free(entry->cause);
    g_free(entry);
}

GPtrArray *census_read(Store *store, Id set_id)
{
    return sql_all(store,
                   "SELECT i.account_id, i.account_name, i.region,"
                   " CASE WHEN i.status IN (?2, ?3) THEN (SELECT cause FROM tasks"
                   "  WHERE operation_id = i.latest_operation_id AND region = i.region"
                   "  AND account_id = i.account_id) END,"
                   " i.status, s.good_inputs_id, r.number, s.drifted, s.drift_check_time"
                   " FROM instances i JOIN stacks s ON s.id = i.stack_id"
                   " LEFT JOIN inputs n ON n.id = s.good_inputs_id"
                   " LEFT JOIN revisions r ON r.id = n.revision_id"
                   " WHERE i.set_id = ?1 ORDER BY i.id",
                   ARGS(ID(set_id), TEXT(INSTANCE_STATUS_NAMES[INSTANCE_FAILED]),
                        TEXT(INSTANCE_STATUS_NAMES[INSTANCE_INOPERABLE])),
                   read_entry, entry_free);
}
