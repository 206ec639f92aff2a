#include "store/sqlite/sql.h"

#include "store/sqlite/damage.h"
#include "support/bounds.h"

#include <string.h>

void sql_note_failure(Store *store)
{
    if (!store->failure)
        error_set(&store->failure, ERR_INTERNAL, "the database %s failed: %s",
                  sqlite3_db_filename(store->db, "main"), sqlite3_errmsg(store->db));
}

static int bind_sealed(Store *store, sqlite3_stmt *statement, int index, const Arg *arg)
{
    g_autofree char *encoded =
        arg->kind == ARG_SEALED_JSON ? json_encode(arg->data, JSON_COMPACT) : NULL;
    const char *plain = encoded ? encoded : arg->data;
    gsize size = 0;
    if (arg->kind == ARG_SEALED_BYTES)
        plain = g_bytes_get_data((GBytes *)arg->data, &size);
    else
        size = strlen(plain);
    void *sealed = g_bytes_unref_to_data(vault_seal(store->vault, plain, size), &size);
    return sqlite3_bind_blob64(statement, index, sealed, size, g_free);
}

static int bind_arg(Store *store, sqlite3_stmt *statement, int index, const Arg *arg)
{
    if (arg->kind == ARG_INT || (arg->kind == ARG_ID && arg->number))
        return sqlite3_bind_int64(statement, index, arg->number);
    if (!arg->data)
        return sqlite3_bind_null(statement, index);
    if (arg->kind == ARG_JSON)
        return sqlite3_bind_text(statement, index, json_encode(arg->data, JSON_COMPACT), -1,
                                 g_free);
    if (arg->kind == ARG_TEXT)
        return sqlite3_bind_text(statement, index, arg->data, -1, SQLITE_STATIC);
    return bind_sealed(store, statement, index, arg);
}

/* NULL once the connection has failed. */
static sqlite3_stmt *begin_statement(Store *store, const char *sql, const Arg *args)
{
    if (store->failure)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
            SQLITE_OK) {
            sql_note_failure(store);
            return NULL;
        }
        g_hash_table_insert(store->statements, (char *)sql, statement);
    }
    /* Outside a turn, a value could be sealed before a rotation of the key and written after it. */
    if (!store->writing && !sqlite3_stmt_readonly(statement)) {
        store_take_turn(store);
        store->lone_write = statement;
    }
    int count = 0;
    for (; args[count].kind != ARG_END; count++)
        if (bind_arg(store, statement, count + 1, &args[count]) != SQLITE_OK)
            sql_note_failure(store);
    g_assert(count == sqlite3_bind_parameter_count(statement));
    return statement;
}

/* Returns whether there is another row. */
static bool step(Store *store, sqlite3_stmt *statement)
{
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        sql_note_failure(store);
    return status == SQLITE_ROW;
}

static void end_statement(Store *store, sqlite3_stmt *statement)
{
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    if (store->lone_write == statement) {
        store->lone_write = NULL;
        store_end_turn(store);
    }
}

/* `items` may be NULL if the statement returns no rows. */
static void read_rows(Store *store, const char *sql, const Arg *args, RowReader read,
                      const void *context, GPtrArray *items)
{
    sqlite3_stmt *statement = begin_statement(store, sql, args);
    if (!statement)
        return;
    bool is_bound = !store->failure;
    while (is_bound && step(store, statement))
        if (items)
            g_ptr_array_add(items, read(&(Row){store, statement, 0, context}));
    end_statement(store, statement);
}

void sql_script(Store *store, const char *sql)
{
    if (!store->failure && sqlite3_exec(store->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        sql_note_failure(store);
}

void sql_run(Store *store, const char *sql, const Arg *args)
{
    read_rows(store, sql, args, NULL, NULL, NULL);
}

Id sql_insert(Store *store, const char *sql, const Arg *args)
{
    sql_run(store, sql, args);
    return store->failure ? 0 : sqlite3_last_insert_rowid(store->db);
}

void *sql_one(Store *store, const char *sql, const Arg *args, RowReader read)
{
    sqlite3_stmt *statement = begin_statement(store, sql, args);
    if (!statement)
        return NULL;
    void *record =
        !store->failure && step(store, statement) ? read(&(Row){store, statement, 0, NULL}) : NULL;
    end_statement(store, statement);
    return record;
}

GPtrArray *sql_all(Store *store, const char *sql, const Arg *args, RowReader read,
                   GDestroyNotify free_item)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(free_item);
    read_rows(store, sql, args, read, NULL, items);
    return items;
}

typedef struct {
    RowReader read;
    size_t mark;
} Marking;

static void *read_marked(Row *row)
{
    const Marking *marking = row->context;
    DamageCatch catch = damage_catch(row->store);
    void *record = marking->read(row);
    g_autofree char *damage = damage_caught(&catch);
    if (damage)
        string_replace(G_STRUCT_MEMBER_P(record, marking->mark), damage);
    return record;
}

GPtrArray *sql_marked(Store *store, const char *sql, const Arg *args, RowReader read,
                      GDestroyNotify free_item, size_t mark)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(free_item);
    read_rows(store, sql, args, read_marked, &(Marking){read, mark}, items);
    return items;
}

void sql_each(Store *store, const char *sql, const Arg *args, RowReader read, size_t mark,
              void (*take)(void *record, void *data), void *data)
{
    sqlite3_stmt *statement = begin_statement(store, sql, args);
    if (!statement)
        return;
    while (!store->failure && step(store, statement))
        take(read_marked(&(Row){store, statement, 0, &(Marking){read, mark}}), data);
    end_statement(store, statement);
}

static void *read_int(Row *row)
{
    gint64 value = row_int(row);
    return g_memdup2(&value, sizeof value);
}

static void *read_text(Row *row)
{
    return row_text(row);
}

gint64 sql_int(Store *store, const char *sql, const Arg *args)
{
    g_autofree gint64 *value = sql_one(store, sql, args, read_int);
    return value ? *value : 0;
}

char *sql_text(Store *store, const char *sql, const Arg *args)
{
    return sql_one(store, sql, args, read_text);
}

static void *read_sealed_text(Row *row)
{
    return row_sealed_text(row);
}

char *sql_sealed_text(Store *store, const char *sql, const Arg *args)
{
    return sql_one(store, sql, args, read_sealed_text);
}

GPtrArray *sql_strings(Store *store, const char *sql, const Arg *args)
{
    return sql_all(store, sql, args, read_text, g_free);
}

static const char *row_peek(Row *row)
{
    return (const char *)sqlite3_column_text(row->statement, row->column++);
}

gint64 row_int(Row *row)
{
    return sqlite3_column_int64(row->statement, row->column++);
}

char *row_text(Row *row)
{
    return g_strdup(row_peek(row));
}

void row_note_damage(const Row *row)
{
    store_note_damage(row->store, sqlite3_column_table_name(row->statement, row->column - 1),
                      sqlite3_column_origin_name(row->statement, row->column - 1),
                      sqlite3_column_value(row->statement, row->column - 1));
}

/* Most overrides are empty, and the parser is slow to start. */
static json_t *parse(const char *text)
{
    return g_str_equal(text, "{}") ? json_object() : json_parse(text, strlen(text), JSON_ALLOW_NUL);
}

json_t *row_json(Row *row)
{
    const char *text = row_peek(row);
    json_t *value = text ? parse(text) : NULL;
    if (!text || value)
        return value;
    row_note_damage(row);
    return json_object();
}

char *row_json_text(Row *row)
{
    g_autoptr(json_t) checked G_GNUC_UNUSED = row_json(row);
    row->column--;
    return row_text(row);
}

int row_wave(Row *row)
{
    gint64 wave = row_int(row);
    if (wave < -1 || wave > MAX_WAVES)
        row_note_damage(row);
    return (int)CLAMP(wave, -1, MAX_WAVES);
}

GBytes *row_sealed_bytes(Row *row)
{
    const void *data = sqlite3_column_blob(row->statement, row->column);
    size_t size = (size_t)sqlite3_column_bytes(row->statement, row->column++);
    if (!data)
        return NULL;
    GBytes *plain = vault_unseal_stored(row->store->vault, data, size, NULL);
    if (!plain)
        row_note_damage(row);
    return plain ? plain : g_bytes_new_static("{}", 2);
}

char *row_sealed_text(Row *row)
{
    g_autoptr(GBytes) plain = row_sealed_bytes(row);
    return plain ? g_strdup(g_bytes_get_data(plain, NULL)) : NULL;
}

json_t *row_sealed_json(Row *row)
{
    g_autofree char *text = row_sealed_text(row);
    return text ? parse(text) : NULL;
}

int row_enum(Row *row, const char *const *names)
{
    int value = enum_from_name(names, row_peek(row), -1);
    if (value < 0)
        row_note_damage(row);
    return MAX(value, 0);
}

InstanceStatus row_instance_status(Row *row, char **damage)
{
    DamageCatch catch = damage_catch(row->store);
    InstanceStatus status = row_enum(row, INSTANCE_STATUS_NAMES);
    g_autofree char *found = damage_caught(&catch);
    status = found ? INSTANCE_INOPERABLE : status;
    if (damage)
        *damage = g_steal_pointer(&found);
    return status;
}

static void *read_damaged(Row *row)
{
    row->column++;
    row_note_damage(row);
    return NULL;
}

void sql_find_damage(Store *store, const char *sql, const Arg *args)
{
    sql_one(store, sql, args, read_damaged);
}
