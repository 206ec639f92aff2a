#include "store/outbox.h"

#include "store/sqlite/sql.h"

void outbox_entry_free(OutboxEntry *entry)
{
    g_free(entry->body);
    g_free(entry->last_error);
    g_free(entry);
}

/* A webhook's URL is often its password. */
static char *name_of(const Store *store, const char *url)
{
    return vault_hash(store->vault, url);
}

void outbox_add(Store *store, const char *url, const json_t *body)
{
    g_autofree char *name = name_of(store, url);
    sql_run(store, "INSERT INTO outbox (webhook, body, create_time) VALUES (?, ?, ?)",
            ARGS(TEXT(name), JSON(body), INT(now_ms())));
}

static void *read_entry(Row *row)
{
    OutboxEntry *entry = g_new(OutboxEntry, 1);
    entry->id = row_int(row);
    entry->body = row_json_text(row);
    entry->create_time = row_int(row);
    entry->attempts = (int)row_int(row);
    entry->next_time = row_int(row);
    entry->last_error = row_text(row);
    return entry;
}

OutboxEntry *outbox_first(Store *store, const char *url)
{
    g_autofree char *name = name_of(store, url);
    return sql_one(store,
                   "SELECT id, body, create_time, attempts, next_time, last_error FROM outbox "
                   "WHERE webhook = ? ORDER BY id LIMIT 1",
                   ARGS(TEXT(name)), read_entry);
}

int outbox_count(Store *store, const char *url)
{
    g_autofree char *name = name_of(store, url);
    return (int)sql_int(store, "SELECT count(*) FROM outbox WHERE webhook = ?", ARGS(TEXT(name)));
}

void outbox_postpone(Store *store, const OutboxEntry *entry)
{
    sql_run(
        store, "UPDATE outbox SET attempts = ?, next_time = ?, last_error = ? WHERE id = ?",
        ARGS(INT(entry->attempts), INT(entry->next_time), TEXT(entry->last_error), ID(entry->id)));
}

void outbox_remove(Store *store, Id letter_id)
{
    sql_run(store, "DELETE FROM outbox WHERE id = ?", ARGS(ID(letter_id)));
}

void outbox_remove_before(Store *store, gint64 time)
{
    sql_run(store, "DELETE FROM outbox WHERE create_time < ?", ARGS(INT(time)));
}
