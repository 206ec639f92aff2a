#include "workers/plan/state_resources.h"

#include "support/list.h"
#include "support/secrets.h"
#include "support/text.h"
#include "workers/plan/tfstate.h"

/* The value at one of an instance's sensitive paths. */
static const json_t *follow(const json_t *value, const json_t *path)
{
    JSON_EACH (step, path) {
        const json_t *key = json_field(step, "value");
        key = json_is_object(key) ? json_field(key, "value") : key;
        value = json_is_string(key) ? json_field(value, json_string_value(key))
                                    : json_array_get(value, (size_t)json_number_value(key));
    }
    return value;
}

static void collect_marked(const json_t *state, GPtrArray *secrets)
{
    JSON_EACH_FIELD (name, output, json_field(state, "outputs"))
        if (json_flag(output, "sensitive"))
            json_collect_strings(json_field(output, "value"), secrets);
    JSON_EACH (resource, json_field(state, "resources"))
        JSON_EACH (instance, json_field(resource, "instances"))
            JSON_EACH (path, json_field(instance, "sensitive_attributes"))
                json_collect_strings(follow(json_field(instance, "attributes"), path), secrets);
}

/* Returns the value as a JSON string, masked if need be, or NULL if `value` is NULL. */
static json_t *shown(const json_t *value, bool is_marked, const GPtrArray *secrets)
{
    g_autofree char *text = value ? json_display(value) : NULL;
    return text ? json_string(is_marked || tfstate_value_holds(value, secrets) ? TEXT_MASK : text)
                : NULL;
}

/* Returns the instance's whole address, with its modules and its key. */
static char *address_of(const json_t *resource, const json_t *instance)
{
    const char *module = json_text_or(resource, "module", "");
    const json_t *key = json_field(instance, "index_key");
    g_autoptr(GString) address = g_string_new(NULL);
    bool is_data = g_strcmp0(json_text(resource, "mode"), "data") == 0;
    g_string_printf(address, "%s%s%s%s.%s", module, *module ? "." : "", is_data ? "data." : "",
                    json_text_or(resource, "type", ""), json_text_or(resource, "name", ""));
    if (key) {
        g_autofree char *text = json_display(key);
        g_autofree char *escaped = text_hcl_escaped(text);
        g_string_append_printf(address, json_is_text(key) ? "[\"%s\"]" : "[%s]", escaped);
    }
    return g_strdup(address->str);
}

static json_t *view_instance(const json_t *resource, const json_t *instance,
                             const GPtrArray *secrets)
{
    g_autoptr(json_t) marked = json_object();
    JSON_EACH (path, json_field(instance, "sensitive_attributes"))
        json_object_set(marked, json_text(json_array_get(path, 0), "value"), json_true());
    const json_t *values = json_field(instance, "attributes");
    json_t *attributes = json_array();
    JSON_EACH_FIELD (name, value, values)
        json_array_append_new(attributes,
                              json_pack("{ss so*}", "key", name, "value",
                                        shown(value, json_flag(marked, name), secrets)));
    bool tainted = g_strcmp0(json_text(instance, "status"), "tainted") == 0;
    g_autofree char *plain = address_of(resource, instance);
    g_autofree char *address = text_redact(plain, secrets);
    return json_pack(
        "{ss ss* ss* ss ss* so* so* so* so}", "address", address, "logical_resource_name",
        json_text(resource, "name"), "logical_resource_type", json_text(resource, "type"),
        "resource_status", tainted ? "CREATION_FAILED" : "CREATION_COMPLETE", "status_message",
        tainted ? "Its creation did not finish, so the next deployment replaces it." : NULL,
        "physical_resource_id", shown(json_field(values, "id"), json_flag(marked, "id"), secrets),
        "physical_resource_name",
        shown(json_field(values, "name"), json_flag(marked, "name"), secrets), "index_key",
        shown(json_field(instance, "index_key"), false, secrets), "resource_attributes",
        attributes);
}

static GPtrArray *all_secrets(const json_t *state, const GPtrArray *secrets)
{
    g_autoptr(GPtrArray) plain = strings_copy(secrets);
    collect_marked(state, plain);
    return secrets_with_escaped(plain);
}

json_t *state_addresses(const json_t *state, const GPtrArray *secrets)
{
    g_autoptr(GPtrArray) all = all_secrets(state, secrets);
    json_t *found = json_object();
    JSON_EACH (resource, json_field(state, "resources"))
        JSON_EACH (instance, json_field(resource, "instances")) {
            g_autofree char *address = address_of(resource, instance);
            g_autofree char *masked = text_redact(address, all);
            json_object_set_new(found, address,
                                json_pack("{ss sO* sb}", "shown", masked, "attributes",
                                          json_field(instance, "attributes"), "is_data",
                                          g_strcmp0(json_text(resource, "mode"), "data") == 0));
        }
    return found;
}

json_t *state_resources(const json_t *state, const GPtrArray *secrets)
{
    g_autoptr(GPtrArray) all = all_secrets(state, secrets);
    json_t *views = json_array();
    JSON_EACH (resource, json_field(state, "resources"))
        JSON_EACH (instance, json_field(resource, "instances"))
            if (g_strcmp0(json_text(resource, "mode"), "managed") == 0)
                json_array_append_new(views, view_instance(resource, instance, all));
    return views;
}
