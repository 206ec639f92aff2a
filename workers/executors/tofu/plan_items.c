#include "workers/executors/tofu/plan_items.h"

#include "support/list.h"
#include "support/text.h"
#include "workers/executors/tofu/plan.h"
#include "workers/plan/changes.h"

static const char *item_action(const char *steps)
{
    static const char *const actions[][2] = {{"create", "ADD"},
                                             {"update", "UPDATE"},
                                             {"delete", "DELETE"},
                                             {"delete,create", "DELETE_THEN_ADD"},
                                             {"create,delete", "ADD_THEN_DELETE"},
                                             {"forget,create", "ADD"},
                                             {"create,forget", "ADD"}};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (g_str_equal(steps, actions[i][0]))
            return actions[i][1];
    return NULL;
}

static void put_masked(json_t *item, const char *key, const json_t *value, const GPtrArray *secrets)
{
    g_autofree char *text = value ? json_display(value) : NULL;
    g_autofree char *shown = text ? text_redact(text, secrets) : NULL;
    json_put_text(item, key, shown);
}

/* RFS has no action for these, so Stackfan's own fields name them. */
static void put_marks(json_t *item, const json_t *resource)
{
    if (tofu_plan_forgets(json_field(resource, "change")))
        json_object_set_new(item, "forgotten", json_true());
    if (json_text(resource, "deposed"))
        json_object_set_new(item, "deposed", json_true());
    if (json_text(resource, "previous_address"))
        json_object_set_new(item, "moved", json_true());
}

static void add_invocation(json_t *items, const json_t *invocation)
{
    json_object_set_new(tofu_plan_add_invocation(items, invocation), "item",
                        json_pack("{ss ss* ss* ss* sb sb sb}", "action", "NO_OPERATION",
                                  "resource_type", json_text(invocation, "type"), "resource_name",
                                  json_text(invocation, "name"), "provider_name",
                                  json_text(invocation, "provider_name"), "drifted", false,
                                  "imported", false, "invoked", true));
}

static void add_item(json_t *items, const json_t *resource, bool drifted, const GPtrArray *secrets)
{
    const json_t *change = json_field(resource, "change");
    g_autoptr(GPtrArray) actions = json_to_strings(json_field(change, "actions"));
    g_autofree char *steps = strings_join(actions, ",");
    const char *action = item_action(steps);
    const json_t *importing = json_field(change, "importing");
    bool is_idle =
        g_str_equal(steps, "no-op") && !importing && !json_field(resource, "previous_address");
    if (drifted ? json_equal(json_field(change, "before"), json_field(change, "after")) : is_idle)
        return;
    json_t *entry = changes_add(items, json_text_or(resource, "address", ""),
                                json_text_or(resource, "type", ""), steps);
    if (action)
        tofu_plan_list_attributes(entry, change);
    bool is_data = g_strcmp0(json_text(resource, "mode"), "data") == 0;
    json_t *item = json_pack(
        "{ss ss* ss* ss ss* ss* sb sb}", "action", action ? action : "NO_OPERATION",
        "resource_type", json_text(resource, "type"), "resource_name", json_text(resource, "name"),
        "mode", is_data ? "DATA" : "RESOURCE", "provider_name",
        json_text(resource, "provider_name"), "action_reason", json_text(resource, "action_reason"),
        "drifted", drifted, "imported", importing != NULL);
    json_object_set_new(entry, "item", item);
    put_marks(item, resource);
    put_masked(entry, "module_address", json_field(resource, "module_address"), secrets);
    put_masked(item, "index", json_field(resource, "index"), secrets);
    /* An id may be derived from a value that only the plan marks as sensitive. */
    g_autoptr(GPtrArray) all = json_to_strings(json_field(entry, CHANGES_OWN_SECRETS));
    g_ptr_array_extend_and_steal(all, strings_copy(secrets));
    put_masked(item, "resource_id",
               json_field(importing ? importing : json_field(change, "before"), "id"), all);
}

json_t *plan_items(const char *shown_plan, const GPtrArray *secrets)
{
    g_autoptr(json_t) document = tofu_plan_parse(shown_plan);
    json_t *items = json_array();
    JSON_EACH (resource, json_field(document, "resource_drift"))
        add_item(items, resource, true, secrets);
    JSON_EACH (resource, json_field(document, "resource_changes"))
        add_item(items, resource, false, secrets);
    JSON_EACH (invocation, json_field(document, "action_invocations"))
        add_invocation(items, invocation);
    changes_tidy(items, secrets);
    JSON_EACH (entry, items) {
        json_object_del(entry, CHANGES_ORIGINAL);
        JSON_EACH (attribute, json_field(entry, "attributes"))
            json_object_del(attribute, CHANGES_ORIGINAL);
    }
    return items;
}
