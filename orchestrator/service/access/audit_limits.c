#include "service/access/audit_limits.h"

#include "service/access/masking.h"
#include "service/access/sieve.h"
#include "service/restrictions/limits.h"
#include "store/operations.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

static bool is_own(const Call *call, const AuditEntry *entry)
{
    return g_strcmp0(entry->principal, call->receipt.entry->principal) == 0 &&
           g_strcmp0(entry->account_id, call->caller.account_id) == 0;
}

/* Any resource but a set's name is a path. Another account's set may have the same name. */
static bool is_about_a_set(const Call *call, const AuditEntry *entry)
{
    bool is_delegated =
        g_strcmp0(entry->call_identity, CALL_IDENTITY_NAMES[IDENTITY_DELEGATED_ADMIN]) == 0;
    const char *owner_id = is_delegated ? call->org->management_id : entry->account_id;
    return (g_str_has_prefix(entry->action, "rf:stackSet:") ||
            (g_str_has_prefix(entry->action, "stackfan:") &&
             !g_regex_match_simple(
                 "^stackfan:(key|user|home|worker|template|signOn):", entry->action, 0, 0))) &&
           *entry->resource != '/' && g_strcmp0(owner_id, call->caller.owner_id) == 0;
}

/* Whether the caller has any of the states that the entry read or changed. */
static bool shows_state(const Call *call, const AuditEntry *entry)
{
    g_autoptr(GPtrArray) ids = strings_new();
    g_ptr_array_add(ids, text_capture("account ([\\w-]+), region ", 0, text_or(entry->note, "")));
    JSON_EACH (change, entry->changes)
        g_ptr_array_add(ids,
                        text_capture("^state of ([\\w-]+)/", 0, json_text_or(change, "field", "")));
    for (guint i = 0; i < ids->len; i++)
        if (ids->pdata[i] && limits_take_account(call->limits, entry->resource, ids->pdata[i]))
            return true;
    return false;
}

/* Returns the targets of the freeze, exemption, lock or known drift that it added or ended. */
static const json_t *restricted_targets(const json_t *change)
{
    const json_t *added = json_field(change, "after");
    return !g_str_equal(json_text_or(change, "field", ""), "deployment_targets") ? NULL
           : added                                                               ? added
                   : json_field(change, "before");
}

static bool shows_place(Call *call, const AuditEntry *entry)
{
    const char *name = entry->resource;
    if (g_str_has_prefix(entry->action, "stackfan:state:"))
        return shows_state(call, entry);
    JSON_EACH (change, entry->changes)
        if (!restriction_limits_show(call, &(StackSet){.name = (char *)name},
                                     restricted_targets(change)))
            return false;
    if (!entry->operation)
        return !masking_finds_place(call, name, entry->note);
    /* Once retention has taken the operation, nothing says where it ran. */
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Operation) operation = operations_get(call->store, entry->operation);
    return operation && sieve_shows_operation(call, &(StackSet){.name = (char *)name}, operation);
}

bool audit_limits_show(Call *call, const StackSet *unused G_GNUC_UNUSED, const void *record)
{
    const AuditEntry *entry = record;
    return is_own(call, entry) ||
           (is_about_a_set(call, entry) && limits_take_set(call->limits, entry->resource) &&
            (!limits_units(call->limits, entry->resource) || shows_place(call, entry)));
}

static json_t *trim_override(const Call *call, const char *set_name, const json_t *change)
{
    g_autoptr(json_t) places = json_array();
    JSON_EACH (place, json_field(change, "instances")) {
        const char *text = json_string_value(place);
        g_autofree char *id = g_strndup(text, strcspn(text, "/"));
        if (limits_take_account(call->limits, set_name, id))
            json_array_append(places, place);
    }
    json_t *copy = json_array_size(places) ? json_copy((json_t *)change) : NULL;
    json_object_set(copy, "instances", places);
    json_put_int(copy, "instance_count", (gint64)json_array_size(places));
    return copy;
}

/* Returns NULL for a change that is not shown. Those of scopes, targets, waves, rules and
   dependencies never are, since they may name accounts and OUs that have since gone. */
static json_t *trim_change(Call *call, const char *set_name, json_t *change)
{
    const char *field = json_text_or(change, "field", "");
    if (json_field(change, "instances"))
        return trim_override(call, set_name, change);
    return g_regex_match_simple(
               "^(scope|waves|depends_on|deployment_targets|omitted changes)$|^var .* where ",
               field, G_REGEX_DOTALL, 0) ||
                   masking_finds_place(call, set_name, field)
               ? NULL
               : json_incref(change);
}

void audit_limits_trim(Call *call, const AuditEntry *entry, json_t *view)
{
    if (!limits_bind(call->limits) || *entry->resource == '/')
        return;
    masking_apply_to(call, entry->resource, view, "note");
    if (!limits_units(call->limits, entry->resource))
        return;
    g_autoptr(json_t) kept = json_array();
    JSON_EACH (change, entry->changes)
        json_array_append_new(kept, trim_change(call, entry->resource, change));
    json_object_del(view, "changes");
    if (json_array_size(kept))
        json_object_set(view, "changes", kept);
}
