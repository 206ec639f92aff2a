#include "store/sqlite/resealing.h"

#include "store/sqlite/sql.h"
#include "support/bounds.h"
#include "support/process.h"

#include <string.h>

#define PAGE_BYTES MIB(1)

typedef enum {
    VALUE_CURRENT, /* or empty, or not a BLOB */
    VALUE_EARLIER,
    VALUE_DAMAGED,
} ValueState;

typedef struct {
    char *table;
    char *name;
    bool has_rowid;
} Column;

typedef sqlite3_stmt Statement;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statement, sqlite3_finalize)

json_t *store_key_record(Store *store)
{
    g_autofree char *text = sql_sealed_text(store, "SELECT sealed FROM key_check", ARGS(NO_ARGS));
    return text && *text == '{' ? json_loads(text, 0, NULL) : NULL;
}

void store_put_key_record(Store *store, const Vault *vault, const json_t *record)
{
    const Vault *own = store->vault;
    store->vault = vault;
    sql_run(store, "UPDATE key_check SET sealed = ?", ARGS(SEALED_JSON(record)));
    store->vault = own;
}

static GBytes *unseal(sqlite3_context *context, sqlite3_value *value, bool *is_earlier)
{
    const void *data = sqlite3_value_blob(value);
    return vault_unseal_stored(sqlite3_user_data(context), data, (size_t)sqlite3_value_bytes(value),
                               is_earlier);
}

static void value_state(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
    bool is_sealed = sqlite3_value_type(*values) == SQLITE_BLOB && sqlite3_value_bytes(*values) > 0;
    bool is_earlier = false;
    g_autoptr(GBytes) plain = is_sealed ? unseal(context, *values, &is_earlier) : NULL;
    sqlite3_result_int(context, is_sealed && !plain ? VALUE_DAMAGED
                                : is_earlier        ? VALUE_EARLIER
                                                    : VALUE_CURRENT);
}

static void sealed_again(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
    g_autoptr(GBytes) plain = unseal(context, *values, NULL);
    if (!plain) {
        sqlite3_result_value(context, *values);
        return;
    }
    gsize size = 0;
    const void *data = g_bytes_get_data(plain, &size);
    void *sealed = g_bytes_unref_to_data(vault_seal(sqlite3_user_data(context), data, size), &size);
    sqlite3_result_blob64(context, sealed, size, g_free);
}

static void define_functions(Store *store)
{
    void *vault = (void *)store->vault;
    if (sqlite3_create_function(store->db, "value_state", 1, SQLITE_UTF8, vault, value_state, NULL,
                                NULL) != SQLITE_OK ||
        sqlite3_create_function(store->db, "sealed_again", 1, SQLITE_UTF8, vault, sealed_again,
                                NULL, NULL) != SQLITE_OK)
        sql_note_failure(store);
}

static void *read_column(Row *row)
{
    Column *column = g_new(Column, 1);
    column->table = row_text(row);
    column->name = row_text(row);
    column->has_rowid = row_int(row);
    return column;
}

static void column_free(void *data)
{
    Column *column = data;
    g_free(column->table);
    g_free(column->name);
    g_free(column);
}

/* In a table that is not strict, any column can hold a BLOB. */
static GPtrArray *sealed_columns(Store *store)
{
    return sql_all(store,
                   "SELECT t.name, c.name, NOT t.wr FROM pragma_table_list t, "
                   "pragma_table_info(t.name) c WHERE t.schema = 'main' AND t.type = 'table' "
                   "AND t.name NOT GLOB 'sqlite_*' AND (c.type IN ('BLOB', 'ANY') OR NOT t.strict) "
                   "ORDER BY t.name, c.cid",
                   ARGS(NO_ARGS), read_column, column_free);
}

/* Takes ownership of `sql`, in which only names from the schema are spliced. Returns NULL once the
   connection has failed. */
static Statement *prepare(Store *store, char *sql)
{
    Statement *statement = NULL;
    if (!store->failure && sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
        sql_note_failure(store);
    sqlite3_free(sql);
    return statement;
}

static bool next_row(Store *store, Statement *statement)
{
    int status = statement ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        sql_note_failure(store);
    return status == SQLITE_ROW;
}

SealedCounts store_count_sealed(Store *store)
{
    SealedCounts counts = {0};
    store_end(store);
    define_functions(store);
    store_begin_read(store);
    g_autoptr(GPtrArray) columns = sealed_columns(store);
    FOR_EACH (const Column, column, columns) {
        g_autoptr(Statement) states =
            prepare(store, sqlite3_mprintf("SELECT value_state(\"%w\") FROM \"%w\"", column->name,
                                           column->table));
        while (next_row(store, states)) {
            counts.earlier += sqlite3_column_int(states, 0) == VALUE_EARLIER;
            counts.damaged += sqlite3_column_int(states, 0) == VALUE_DAMAGED;
        }
    }
    store_end(store);
    return counts;
}

/* Moves *last to the end of the page that follows it. Returns false if there is none. */
static bool turn_page(Store *store, const Column *column, long long *last)
{
    g_autoptr(Statement) sizes = prepare(
        store,
        sqlite3_mprintf(
            "SELECT rowid, length(\"%w\") FROM \"%w\" WHERE rowid > %lld ORDER BY rowid LIMIT %d",
            column->name, column->table, *last, STORE_PAGE_RECORDS));
    long long before = *last;
    for (size_t bytes = 0; bytes < PAGE_BYTES && next_row(store, sizes);) {
        *last = sqlite3_column_int64(sizes, 0);
        bytes += (size_t)sqlite3_column_int64(sizes, 1);
    }
    return *last != before;
}

static gint64 reseal_rows(Store *store, const Column *column, const char *condition)
{
    g_autoptr(Statement) update = prepare(
        store,
        sqlite3_mprintf(
            "UPDATE \"%w\" SET \"%w\" = sealed_again(\"%w\") WHERE %s AND value_state(\"%w\") = %d",
            column->table, column->name, column->name, condition, column->name, VALUE_EARLIER));
    next_row(store, update);
    return store->failure ? 0 : sqlite3_changes64(store->db);
}

static gint64 reseal_column(Store *store, const Column *column, int cancel_fd)
{
    if (!column->has_rowid)
        return reseal_rows(store, column, "TRUE");
    gint64 count = 0;
    for (long long after = LLONG_MIN, last = after;
         !process_cancelled(cancel_fd) && turn_page(store, column, &last); after = last) {
        g_autofree char *page = g_strdup_printf("rowid > %lld AND rowid <= %lld", after, last);
        count += reseal_rows(store, column, page);
        if (store_end_page(store))
            store_give_way(store);
    }
    return count;
}

gint64 store_reseal(Store *store, int cancel_fd)
{
    gint64 count = 0;
    store_end(store);
    define_functions(store);
    /* No value changes its meaning. So the audit log's guard must not refuse, and no instance may
       count as changed. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sql_script(store, "PRAGMA secure_delete = ON");
    store_begin_write(store);
    g_autoptr(GPtrArray) columns = sealed_columns(store);
    FOR_EACH (const Column, column, columns)
        count += reseal_column(store, column, cancel_fd);
    store_commit(store, NULL);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 1, NULL);
    return count;
}

void store_clear_log(Store *store)
{
    store_end(store);
    store_take_turn(store);
    store_checkpoint(store, SQLITE_CHECKPOINT_TRUNCATE);
    store_end_turn(store);
}
