#include "store/receipts.h"

#include "store/sqlite/sql.h"

#define AUDIT_COLUMNS                                                                              \
    "time, principal, action, resource, source, account_id, call_identity, request_id, result, "   \
    "detail, note"

enum {
    ANSWER_LIFETIME_MILLISECONDS = 24 * 3600 * 1000
};

void receipts_write(Store *store, const Receipt *receipt)
{
    static const char *const made[] = {
        "stack_set_operation_id", "stack_set_id", "stack_id", "access_key", "user_name",
        "schedule_name"};
    AuditEntry entry = *receipt->entry;
    entry.result = "success";
    for (size_t i = 0; i < G_N_ELEMENTS(made) && !entry.detail; i++)
        entry.detail = (char *)json_text(receipt->answer, made[i]);
    audit_append(store, &entry);
    if (!receipt->repeat_hash)
        return;
    sql_run(store, "DELETE FROM answers WHERE create_time <= ?",
            ARGS(INT(now_ms() - ANSWER_LIFETIME_MILLISECONDS)));
    sql_run(
        store,
        "INSERT OR REPLACE INTO answers (hash, body, create_time) VALUES (?, ifnull(?, '{}'), ?)",
        ARGS(TEXT(receipt->repeat_hash), JSON(receipt->answer), INT(now_ms())));
}

static void *read_answer(Row *row)
{
    return row_json(row);
}

json_t *receipts_answer(Store *store, const char *repeat_hash)
{
    return sql_one(store, "SELECT body FROM answers WHERE hash = ? AND create_time > ?",
                   ARGS(TEXT(repeat_hash), INT(now_ms() - ANSWER_LIFETIME_MILLISECONDS)),
                   read_answer);
}

void audit_append(Store *store, const AuditEntry *entry)
{
    sql_run(store, "INSERT INTO audit (" AUDIT_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ARGS(INT(now_ms()), TEXT(entry->principal), TEXT(entry->action), TEXT(entry->resource),
                 TEXT(entry->source), TEXT(entry->account_id), TEXT(entry->call_identity),
                 TEXT(entry->request_id), TEXT(entry->result), TEXT(entry->detail),
                 TEXT(entry->note)));
}

static void *read_entry(Row *row)
{
    AuditEntry *entry = g_new(AuditEntry, 1);
    entry->id = row_int(row);
    entry->time = row_int(row);
    char **texts[] = {&entry->principal,  &entry->action,        &entry->resource,   &entry->source,
                      &entry->account_id, &entry->call_identity, &entry->request_id, &entry->result,
                      &entry->detail,     &entry->note};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        /* A damaged text must not cost the entry its place in the list. */
        g_autofree char *text = row_text(row);
        *texts[i] = text ? g_utf8_make_valid(text, -1) : NULL;
    }
    return entry;
}

GPtrArray *audit_list(Store *store, const AuditEntry *like, Page page)
{
    return sql_all(
        store,
        PAGED(
            page,
            "SELECT id, " AUDIT_COLUMNS
            " FROM audit WHERE time >= ? AND (?2 IS NULL OR lower(action) GLOB lower(?2))" MATCHES(
                3, "account_id") MATCHES(4, "principal") MATCHES(5, "resource")
                MATCHES(6, "result"),
            "id"),
        ARGS(INT(like->time), TEXT(like->action), TEXT(like->account_id), TEXT(like->principal),
             TEXT(like->resource), TEXT(like->result), PAGE_ARGS(page)),
        read_entry, (GDestroyNotify)audit_entry_free);
}

const char *audit_result_for(ErrorKind kind)
{
    if (kind == ERR_DENIED || kind == ERR_UNAUTHENTICATED || kind == ERR_THROTTLED)
        return "denied";
    return kind == ERR_INTERNAL ? "failed" : "refused";
}
