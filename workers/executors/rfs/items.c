#include "workers/executors/rfs/items.h"

#include "support/text.h"
#include "workers/plan/changes.h"
#include "workers/plan/difference.h"

#include <string.h>

#define RFS_UNKNOWN "(will be generated after apply)"

static char *address_of(const char *type, const char *name, const char *key)
{
    if (!key || !*key)
        return g_strdup_printf("%s.%s", type, name);
    bool as_it_is = *key == '"' || !key[strspn(key, G_CSET_DIGITS)];
    g_autofree char *index = as_it_is ? g_strdup(key) : json_quote(key);
    return g_strdup_printf("%s.%s[%s]", type, name, index);
}

/* Returns NULL for an item that changes no resource. An unknown action counts as a replacement. */
static const char *action_of(const json_t *item)
{
    const char *action = json_text_or(item, "action", "");
    bool drifted = json_flag(item, "drifted");
    if (g_strcmp0(json_text(item, "mode"), "DATA") == 0)
        return NULL;
    if (g_str_equal(action, "NO_OPERATION") || (!*action && json_flag(item, "imported")))
        return json_flag(item, "imported") && !drifted ? "import" : NULL;
    if (g_str_equal(action, "DELETE"))
        return drifted ? "deleted" : "delete";
    if (drifted)
        return "changed";
    return g_str_equal(action, "ADD")      ? "create"
           : g_str_equal(action, "UPDATE") ? "update"
                                           : "replace";
}

/* RFS gives every value as text. A list or map is decoded unless it holds a secret, whose pieces
   could then escape masking. */
static json_t *value_of(const char *text, const GPtrArray *secrets)
{
    if (!text || g_str_equal(text, "null"))
        return NULL;
    if (g_str_equal(text, RFS_UNKNOWN))
        return json_string(CHANGES_UNKNOWN);
    g_autofree char *shown = text_redact(text, secrets);
    json_t *parts = g_str_equal(shown, text) ? json_parse(text, strlen(text), 0) : NULL;
    return parts ? parts : json_string(text);
}

static void read_attribute(json_t *entry, const json_t *attribute, const GPtrArray *secrets)
{
    const char *name = json_text_or(attribute, "name", "");
    g_autoptr(json_t) before = value_of(json_text(attribute, "previous_value"), secrets);
    g_autoptr(json_t) after = value_of(json_text(attribute, "target_value"), secrets);
    /* RFS lists only what changes, so two equal values are ones that it has masked. */
    if (json_equal(before, after))
        changes_add_attribute(entry, name, json_incref(before), json_incref(after));
    else
        difference_list(entry, name, (Difference){before, .after = after}, NULL);
}

json_t *items_to_changes(const json_t *items, bool drifted, const GPtrArray *secrets)
{
    json_t *changes = json_array();
    JSON_EACH (item, items) {
        const char *action = action_of(item);
        if (!action || json_flag(item, "drifted") != drifted)
            continue;
        const char *type = json_text_or(item, "resource_type", "");
        g_autofree char *address =
            address_of(type, json_text_or(item, "resource_name", ""), json_text(item, "index"));
        json_t *entry = changes_add(changes, address, type, action);
        if (json_flag(item, "imported") && !drifted)
            json_object_set_new(entry, "imported", json_true());
        if (!g_str_has_prefix(action, "delete") && !g_str_equal(action, "import"))
            JSON_EACH (attribute, json_field(item, "attributes"))
                read_attribute(entry, attribute, secrets);
    }
    return changes;
}

static json_t *add_resource(json_t *changes, const json_t *resource, const char *action)
{
    if (g_strcmp0(json_text(resource, "resource_status"), "DELETION_COMPLETE") == 0)
        return NULL;
    const char *type = json_text_or(resource, "logical_resource_type", "");
    g_autofree char *address = address_of(type, json_text_or(resource, "logical_resource_name", ""),
                                          json_text(resource, "index_key"));
    return changes_add(changes, address, type, action);
}

json_t *items_from_resources(const json_t *resources, const char *action)
{
    json_t *changes = json_array();
    JSON_EACH (resource, resources)
        add_resource(changes, resource, action);
    return changes;
}

static GBytes *digest_of(json_t *objects, const char *key)
{
    changes_sort(objects, key);
    g_autofree char *text = json_encode(objects, JSON_COMPACT | JSON_SORT_KEYS);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_bytes_new_take(digest, strlen(digest));
}

GBytes *items_digest(const json_t *items)
{
    g_autoptr(json_t) kept = json_array();
    JSON_EACH (item, items) {
        if (!action_of(item) || json_flag(item, "drifted"))
            continue;
        json_t *copy = json_deep_copy(item);
        changes_sort(json_field(copy, "attributes"), "name");
        json_array_append_new(kept, copy);
    }
    return digest_of(kept, "resource_name");
}

GBytes *items_digest_resources(const json_t *resources)
{
    g_autoptr(json_t) kept = json_array();
    JSON_EACH (resource, resources) {
        json_t *entry = add_resource(kept, resource, "delete");
        if (entry)
            json_put_text(entry, "id", json_text(resource, "physical_resource_id"));
    }
    return digest_of(kept, "address");
}
