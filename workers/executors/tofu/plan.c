#include "workers/executors/tofu/plan.h"

#include "support/list.h"
#include "workers/plan/changes.h"
#include "workers/plan/difference.h"

#include <string.h>

#define DOCUMENT_START "{\"format_version\":"

static Difference difference_of(const json_t *change)
{
    return (Difference){json_field(change, "before"), json_field(change, "after"),
                        json_field(change, "after_unknown"), json_field(change, "before_sensitive"),
                        json_field(change, "after_sensitive")};
}

bool tofu_plan_forgets(const json_t *change)
{
    g_autoptr(GPtrArray) steps = json_to_strings(json_field(change, "actions"));
    return strings_contain(steps, "forget");
}

/* Returns tofu's name for the action. A change of two steps is a replacement, unless the old object
   is only forgotten. */
static const char *action_of(const json_t *change)
{
    if (json_array_size(json_field(change, "actions")) > 1 && tofu_plan_forgets(change))
        return "create";
    const json_t *actions = json_field(change, "actions");
    const char *first = json_string_value(json_array_get(actions, 0));
    return first && json_array_size(actions) == 1 ? first : "replace";
}

static bool is_managed(const json_t *resource)
{
    return g_strcmp0(json_text(resource, "mode"), "managed") == 0;
}

static json_t *add_entry(json_t *changes, const json_t *resource, const char *action)
{
    json_t *entry = changes_add(changes, json_text_or(resource, "address", ""),
                                json_text_or(resource, "type", ""), action);
    if (json_text(resource, "deposed"))
        json_object_set_new(entry, "deposed", json_true());
    return entry;
}

void tofu_plan_list_attributes(json_t *entry, const json_t *change)
{
    Difference difference = difference_of(change);
    difference_list(entry, "", difference, json_field(change, "replace_paths"));
    /* A provider may copy a sensitive argument to an attribute that is not marked sensitive. */
    g_autoptr(GPtrArray) marked = strings_new();
    difference_collect_secrets(difference, marked);
    json_object_set_new(entry, CHANGES_OWN_SECRETS, json_from_strings(marked));
}

static void read_change(json_t *changes, const json_t *resource)
{
    static const char *const with_attributes[] = {"create", "update", "replace", NULL};
    const json_t *change = json_field(resource, "change");
    const char *action = action_of(change);
    const char *previous = json_text(resource, "previous_address");
    bool imported = json_field(change, "importing") != NULL;
    if (g_str_equal(action, "no-op"))
        action = imported ? "import" : previous ? "move" : NULL;
    if (!action || !is_managed(resource))
        return;
    if (tofu_plan_forgets(change) && !g_str_equal(action, "forget"))
        add_entry(changes, resource, "forget");
    json_t *entry = add_entry(changes, resource, action);
    json_put_text(entry, "previous_address", previous);
    if (imported)
        json_object_set_new(entry, "imported", json_true());
    if (g_strv_contains(with_attributes, action))
        tofu_plan_list_attributes(entry, change);
}

json_t *tofu_plan_add_invocation(json_t *changes, const json_t *invocation)
{
    json_t *entry = add_entry(changes, invocation, "invoke");
    g_autoptr(json_t) change =
        json_pack("{sO* sO* sO*}", "after", json_field(invocation, "config_values"),
                  "after_unknown", json_field(invocation, "config_unknown"), "after_sensitive",
                  json_field(invocation, "config_sensitive"));
    tofu_plan_list_attributes(entry, change);
    return entry;
}

static bool is_empty(const json_t *value)
{
    return json_is_object(value)  ? json_object_size(value) == 0
           : json_is_array(value) ? json_array_size(value) == 0
                                  : json_is_string(value) && json_string_length(value) == 0;
}

/* Providers often read null back as an empty list, map or text, and the reverse. Returns `after`
   with each such part as it was before. A key or an item that has come or gone is a real change. */
static json_t *without_respellings(json_t *before, json_t *after)
{
    if ((json_is_null(before) && is_empty(after)) || (is_empty(before) && json_is_null(after)))
        return json_incref(before);
    if (!before || (!json_is_array(after) && !json_is_object(after)))
        return json_incref(after);
    json_t *copy = json_copy(after);
    JSON_EACH (item, after)
        json_array_set_new(copy, item_index,
                           without_respellings(json_array_get(before, item_index), item));
    JSON_EACH_FIELD (key, item, after)
        json_object_set_new(copy, key, without_respellings(json_object_get(before, key), item));
    return copy;
}

/* Tofu's list of drift also includes resources that have only moved, which are skipped. */
static void read_drift(json_t *changes, const json_t *resource)
{
    const json_t *change = json_field(resource, "change");
    if (!is_managed(resource))
        return;
    if (g_str_equal(action_of(change), "delete")) {
        add_entry(changes, resource, "deleted");
        return;
    }
    json_t *before = json_field(change, "before");
    g_autoptr(json_t) real = json_copy((json_t *)change);
    json_object_set_new(real, "after", without_respellings(before, json_field(change, "after")));
    if (!json_equal(before, json_field(real, "after")))
        tofu_plan_list_attributes(add_entry(changes, resource, "changed"), real);
}

static void read_outputs(json_t *changes, const json_t *document)
{
    /* An output may take an attribute to which a provider has copied a sensitive argument. */
    g_autoptr(GPtrArray) marked = strings_new();
    JSON_EACH (resource, json_field(document, "resource_changes"))
        difference_collect_secrets(difference_of(json_field(resource, "change")), marked);
    g_autoptr(json_t) secrets = json_from_strings(marked);
    JSON_EACH_FIELD (name, change, json_field(document, "output_changes")) {
        if (g_str_equal(action_of(change), "no-op"))
            continue;
        g_autofree char *address = g_strconcat("output.", name, NULL);
        json_t *entry = changes_add(changes, address, CHANGES_OUTPUT, "update");
        difference_list(entry, "value", difference_of(change), NULL);
        json_object_set(entry, CHANGES_OWN_SECRETS, secrets);
    }
}

static const char *find_document(const char *text)
{
    const char *line = strstr(text, "\n" DOCUMENT_START);
    return g_str_has_prefix(text, DOCUMENT_START) ? text : line ? line + 1 : NULL;
}

char *tofu_plan_document(const char *text)
{
    const char *start = find_document(text);
    return start ? g_strndup(start, strcspn(start, "\n")) : NULL;
}

json_t *tofu_plan_parse(const char *text)
{
    const char *start = find_document(text);
    return start ? json_parse(start, strlen(start), JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK) : NULL;
}

JobResult *tofu_plan_read(const char *text, const char *attempt_id, JobMode mode,
                          const GPtrArray *secrets, GError **error)
{
    g_autoptr(json_t) document = tofu_plan_parse(text);
    if (!g_str_has_prefix(json_text_or(document, "format_version", ""), "1.") ||
        json_flag(document, "errored"))
        return fail_null(error, ERR_INVALID, "'tofu show' printed no whole plan of format 1");
    g_autoptr(json_t) planned = json_array();
    g_autoptr(json_t) drifted = json_array();
    JSON_EACH (resource, json_field(document, "resource_changes"))
        read_change(planned, resource);
    JSON_EACH (invocation, json_field(document, "action_invocations"))
        tofu_plan_add_invocation(planned, invocation);
    if (json_array_size(planned) == 0 || mode != MODE_DRIFT)
        read_outputs(planned, document);
    JSON_EACH (resource, json_field(document, "resource_drift"))
        read_drift(drifted, resource);
    return changes_result(attempt_id, mode, planned, drifted, secrets);
}
