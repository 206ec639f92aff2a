#include "store/sqlite/recent.h"

#include <string.h>

enum {
    MAX_ENTRIES = 12,
    MAX_NUMBERS = 2
};

typedef struct {
    const char *sql; /* NULL if it must not be used again */
    gint64 numbers[MAX_NUMBERS];
    void *record; /* NULL if there is no such row */
    GDestroyNotify free_record;
} Entry;

struct Recent {
    Entry entries[MAX_ENTRIES]; /* the last used is first */
    int count;
};

static void drop_last(Recent *recent)
{
    const Entry *entry = &recent->entries[--recent->count];
    if (entry->record)
        entry->free_record(entry->record);
}

void recent_clear(Recent *recent)
{
    while (recent->count > 0)
        drop_last(recent);
}

/* SQLite calls it for each row that changes, also through a trigger or a cascade. */
static void note_write(void *recent, int kind G_GNUC_UNUSED, const char *database G_GNUC_UNUSED,
                       const char *table, sqlite3_int64 row G_GNUC_UNUSED)
{
    if (g_str_equal(table, "inputs") || g_str_equal(table, "revisions") ||
        g_str_equal(table, "catalog_items"))
        recent_clear(recent);
}

Recent *recent_new(void)
{
    return g_new0(Recent, 1);
}

void recent_watch(Recent *recent, sqlite3 *db)
{
    sqlite3_update_hook(db, note_write, recent);
}

void recent_free(Recent *recent)
{
    recent_clear(recent);
    g_free(recent);
}

static Entry entry_for(const char *sql, const Arg *args)
{
    Entry entry = {.sql = sql};
    for (int i = 0; args[i].kind != ARG_END; i++) {
        g_assert(i < MAX_NUMBERS && (args[i].kind == ARG_INT || args[i].kind == ARG_ID));
        entry.numbers[i] = args[i].number;
    }
    return entry;
}

/* -1 if there is none. */
static int find(const Recent *recent, const Entry *wanted)
{
    for (int i = 0; i < recent->count; i++)
        if (recent->entries[i].sql == wanted->sql &&
            memcmp(recent->entries[i].numbers, wanted->numbers, sizeof wanted->numbers) == 0)
            return i;
    return -1;
}

const void *recent_one(Store *store, const char *sql, const Arg *args, RowReader read,
                       GDestroyNotify free_record)
{
    if (store->failure)
        return NULL;
    Recent *recent = store->recent;
    Entry entry = entry_for(sql, args);
    int index = find(recent, &entry);
    if (index >= 0) {
        entry = recent->entries[index];
    } else {
        entry.record = sql_one(store, sql, args, read);
        entry.free_record = free_record;
        if (!store->writing || store->damage || store->failure)
            entry.sql = NULL;
        if (recent->count == MAX_ENTRIES)
            drop_last(recent);
        index = recent->count++;
    }
    memmove(&recent->entries[1], &recent->entries[0], (size_t)index * sizeof entry);
    recent->entries[0] = entry;
    return entry.record;
}

const void *recent_peek(const Store *store, const char *sql, const Arg *args)
{
    Entry wanted = entry_for(sql, args);
    int index = store->failure ? -1 : find(store->recent, &wanted);
    return index < 0 ? NULL : store->recent->entries[index].record;
}

static void *read_presence(Row *row G_GNUC_UNUSED)
{
    return g_malloc(1);
}

bool recent_exists(Store *store, const char *sql, const Arg *args)
{
    return recent_one(store, sql, args, read_presence, g_free) != NULL;
}
