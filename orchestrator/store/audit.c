#include "store/audit.h"

#include "store/sqlite/damage.h"
#include "store/sqlite/sql.h"
#include "support/bounds.h"
#include "support/text.h"

#include <string.h>

#define AUDIT_COLUMNS                                                                              \
    "time, principal, action, resource, source, account_id, call_identity, request_id, result, "   \
    "detail, note, reason, operation, changes, provenance"

/* Whether the entry that is being inserted names one of the organization's sets, or an operation of
   one. A request that is denied never looks its set up, so only its name can tell. */
#define IS_OF_ORGANIZATION                                                                         \
    "EXISTS (SELECT 1 FROM stack_sets WHERE permission_model = 'SERVICE_MANAGED' AND"              \
    " ((name = ?4 AND (owner_id = ?6 OR ?7 = 'DELEGATED_ADMIN'))"                                  \
    " OR id = (SELECT set_id FROM operations WHERE uuid = ?13)))"

static bool is_long(const json_t *value)
{
    g_autofree char *text = value ? json_display(value) : NULL;
    return text && strlen(text) > MAX_AUDIT_VALUE_BYTES;
}

static void shorten(json_t *change, const char *key)
{
    const json_t *value = json_field(change, key);
    if (!is_long(value))
        return;
    g_autofree char *text = json_display(value);
    text_truncate(text, MAX_AUDIT_VALUE_BYTES);
    json_put_text(change, key, text);
    json_object_set_new(change, "truncated", json_true());
}

static json_t *items_not_in(const json_t *list, const json_t *other)
{
    g_autoptr(json_t) known = json_object();
    JSON_EACH (item, other) {
        g_autofree char *key = json_display(item);
        json_object_set_new(known, key, json_true());
    }
    json_t *rest = json_array();
    JSON_EACH (item, list) {
        g_autofree char *key = json_display(item);
        if (!json_field(known, key))
            json_array_append(rest, item);
    }
    return rest;
}

/* Of two long lists, such as scopes, only the items that differ are kept. */
static void drop_shared_items(json_t *change)
{
    g_autoptr(json_t) before = json_incref(json_field(change, "before"));
    g_autoptr(json_t) after = json_incref(json_field(change, "after"));
    if (!json_is_array(before) || !json_is_array(after) || !(is_long(before) || is_long(after)))
        return;
    json_object_set_new(change, "before", items_not_in(before, after));
    json_object_set_new(change, "after", items_not_in(after, before));
    json_object_set_new(change, "truncated", json_true());
}

static json_t *bounded_changes(const json_t *changes)
{
    json_t *kept = json_array();
    size_t size = 0;
    JSON_EACH (original, changes) {
        g_autoptr(json_t) change = json_copy(original);
        drop_shared_items(change);
        shorten(change, "before");
        shorten(change, "after");
        g_autofree char *text = json_encode(change, JSON_COMPACT);
        size += strlen(text);
        if (size > MAX_AUDIT_CHANGES_BYTES) {
            json_array_append_new(
                kept, json_pack("{ss sI}", "field", "omitted changes", "after",
                                (json_int_t)(json_array_size(changes) - original_index)));
            break;
        }
        json_array_append(kept, change);
    }
    return kept;
}

void audit_append(Store *store, const AuditEntry *entry)
{
    g_autoptr(json_t) changes =
        g_str_equal(entry->result, "success") && json_array_size(entry->changes) > 0
            ? bounded_changes(entry->changes)
            : NULL;
    sql_run(store,
            "INSERT INTO audit (" AUDIT_COLUMNS ", of_organization)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? OR " IS_OF_ORGANIZATION ")",
            ARGS(INT(now_ms()), TEXT(entry->principal), TEXT(entry->action), TEXT(entry->resource),
                 TEXT(entry->source), TEXT(entry->account_id), TEXT(entry->call_identity),
                 TEXT(entry->request_id), TEXT(entry->result), TEXT(entry->detail),
                 TEXT(entry->note), TEXT(entry->reason), TEXT(entry->operation),
                 SEALED_JSON(changes), JSON(entry->provenance), INT(entry->of_organization)));
}

/* Damage must not cost the entry its place in the list. */
static void *read_entry(Row *row)
{
    AuditEntry *entry = g_new0(AuditEntry, 1);
    entry->id = row_int(row);
    entry->time = row_int(row);
    char **texts[] = {&entry->principal,  &entry->action,     &entry->resource,
                      &entry->source,     &entry->account_id, &entry->call_identity,
                      &entry->request_id, &entry->result,     &entry->detail,
                      &entry->note,       &entry->reason,     &entry->operation};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *text = row_text(row);
        *texts[i] = text ? g_utf8_make_valid(text, -1) : NULL;
    }
    DamageCatch catch = damage_catch(row->store);
    entry->changes = row_sealed_json(row);
    g_autofree char *damage = damage_caught(&catch);
    if (damage) {
        json_decref(entry->changes);
        entry->changes = json_pack("[{ss ss}]", "field", "unreadable changes", "after", damage);
    }
    OVERLOOK_DAMAGE(row->store);
    entry->provenance = row_json(row);
    return entry;
}

static json_t *alternatives(const char *text)
{
    g_auto(GStrv) parts = text ? g_strsplit(text, "|", -1) : NULL;
    json_t *list = parts ? json_array() : NULL;
    for (char **part = parts; part && *part; part++)
        json_array_append_new(list, json_string(g_strstrip(*part)));
    return list;
}

/* Whether a pattern matches all of a text, or all that follows one of its colons. */
#define ENDS_LIKE(text, pattern) "lower(':' || " text ") GLOB lower('*:' || " pattern ")"
#define ACTION_MATCHES ENDS_LIKE("action", "?5")
#define PRINCIPAL_MATCHES                                                                          \
    ENDS_LIKE("principal", "value") " OR " ENDS_LIKE("principal || '@' || account_id", "value")
/* A request that was denied has only the start of the id, if that is all that it gave. */
#define OPERATION_MATCHES                                                                          \
    "instr(operation, ?8) = 1 OR instr(?8, operation) = 1"                                         \
    " OR (length(detail) = 36 AND instr(detail, ?8) = 1)"
#define SELECT_MATCHING                                                                            \
    "SELECT id, " AUDIT_COLUMNS " FROM audit WHERE time >= ?1 AND time < ?2"                       \
    " AND (?3 IS NULL OR account_id = ?3 OR (?4 AND of_organization))"                             \
    " AND (?5 IS NULL OR " ACTION_MATCHES ")"                                                      \
    " AND (?6 IS NULL OR EXISTS (SELECT 1 FROM json_each(?6) WHERE " PRINCIPAL_MATCHES "))"        \
    " AND (resource GLOB ?7 OR 1" MATCHES(7, "resource") ")"                                       \
                                                         " AND (?8 IS NULL OR " OPERATION_MATCHES  \
                                                         ")" MATCHES(9, "account_id")              \
                                                             MATCHES(10, "result")

GPtrArray *audit_list(Store *store, const AuditFilter *filter, Page page)
{
    g_autoptr(json_t) principals = alternatives(filter->principal);
    return sql_all(store, PAGED(page, SELECT_MATCHING, "id"),
                   ARGS(INT(filter->since), INT(filter->until ? filter->until : G_MAXINT64),
                        TEXT(filter->viewer_id), INT(filter->with_organization),
                        TEXT(filter->action), JSON(principals), TEXT(filter->resource),
                        TEXT(filter->operation), TEXT(filter->account_id), TEXT(filter->result),
                        PAGE_ARGS(page)),
                   read_entry, (GDestroyNotify)audit_entry_free);
}

const char *audit_result_for(ErrorKind kind)
{
    if (kind == ERR_DENIED || kind == ERR_UNAUTHENTICATED || kind == ERR_THROTTLED)
        return "denied";
    return kind == ERR_INTERNAL ? "failed" : "refused";
}
