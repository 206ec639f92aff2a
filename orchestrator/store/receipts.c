#include "store/receipts.h"

#include "store/audit.h"
#include "store/sqlite/sql.h"

enum {
    ANSWER_LIFETIME_MILLISECONDS = 24 * 3600 * 1000
};

void receipts_write(Store *store, const Receipt *receipt)
{
    static const char *const made[] = {
        "stack_set_operation_id", "stack_set_id", "stack_id", "access_key", "user_name",
        "schedule_name",          "review_id"};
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
