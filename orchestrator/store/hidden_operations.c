#include "store/hidden_operations.h"

#include "store/sqlite/sql.h"

/* The uuid of the set that holds operation ?1. */
#define HOLDER "'holds ' || ?1"

void hidden_operations_hide(Store *store, const char *uuid)
{
    Id holder = sql_insert(
        store,
        "INSERT INTO stack_sets (uuid, owner_id, member_owned, name, permission_model, agencies,"
        " parallel_operations, auto_rollback, executor, job_timeout, preferences, create_time,"
        " update_time, delete_time) VALUES (" HOLDER
        ", '', 0, '', 'SELF_MANAGED', '{}', 0, 0, '', 0, '{}', 0, 0, 0)",
        ARGS(TEXT(uuid)));
    sql_run(store, "UPDATE operations SET set_id = ?, finished = 1, mode = '' WHERE uuid = ?",
            ARGS(ID(holder), TEXT(uuid)));
}

static void delete_holder(Store *store, const char *uuid)
{
    sql_run(store, "DELETE FROM stack_sets WHERE uuid = " HOLDER, ARGS(TEXT(uuid)));
}

void hidden_operations_reveal(Store *store, const Operation *operation)
{
    sql_run(store, "UPDATE operations SET set_id = ?, finished = 0, mode = ? WHERE id = ?",
            ARGS(ID(operation->set_id), TEXT(OPERATION_MODE_NAMES[operation_mode(operation)]),
                 ID(operation->id)));
    delete_holder(store, operation->uuid);
    /* Its tasks could not note their instances meanwhile. */
    sql_run(store, "UPDATE instance_blocks SET version = version + 1 WHERE set_id = ?",
            ARGS(ID(operation->set_id)));
}

void hidden_operations_delete(Store *store, const char *uuid)
{
    Id id = sql_int(store,
                    "SELECT id FROM operations WHERE uuid = ?1 AND set_id = (SELECT id FROM "
                    "stack_sets WHERE uuid = " HOLDER ")",
                    ARGS(TEXT(uuid)));
    if (!id)
        return;
    while (sql_int(store, "SELECT 1 FROM tasks WHERE operation_id = ?", ARGS(ID(id)))) {
        sql_run(store,
                "DELETE FROM tasks WHERE id IN (SELECT id FROM tasks WHERE operation_id = ? ORDER "
                "BY id LIMIT ?)",
                ARGS(ID(id), INT(STORE_PAGE_RECORDS)));
        if (store_end_page(store))
            store_give_way(store);
    }
    sql_run(store, "DELETE FROM operations WHERE id = ?", ARGS(ID(id)));
    delete_holder(store, uuid);
}

void hidden_operations_sweep(Store *store)
{
    g_autoptr(GPtrArray) uuids = sql_strings(store,
                                             "SELECT uuid FROM operations WHERE set_id IN (SELECT "
                                             "id FROM stack_sets WHERE owner_id = '')",
                                             ARGS(NO_ARGS));
    FOR_EACH (const char, uuid, uuids) {
        store_begin_write(store);
        hidden_operations_delete(store, uuid);
        store_commit(store, NULL);
    }
}
