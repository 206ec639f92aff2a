#include "workers/plan/tfstate.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/text.h"

#include <string.h>

#define PROVIDER_OPENING "provider[\""

void tfstate_free(TfState *state)
{
    g_free(state->text);
    g_free(state->lineage);
    json_decref(state->outputs);
    json_decref(state->hidden);
    g_ptr_array_unref(state->secrets);
    g_ptr_array_unref(state->providers);
    g_free(state);
}

static void add_provider(json_t *providers, const char *reference)
{
    const char *start = reference ? strstr(reference, PROVIDER_OPENING) : NULL;
    if (!start)
        return;
    start += strlen(PROVIDER_OPENING);
    g_autofree char *address = g_strndup(start, strcspn(start, "\""));
    if (!g_str_has_prefix(address, "terraform.io/builtin/"))
        json_object_set_new(providers, address, json_true());
}

static void read_resources(TfState *state, const json_t *resources)
{
    g_autoptr(json_t) providers = json_object();
    JSON_EACH (resource, resources) {
        const json_t *instances = json_field(resource, "instances");
        if (g_strcmp0(json_text(resource, "mode"), "managed") == 0)
            state->resource_count += (int)json_array_size(instances);
        add_provider(providers, json_text(resource, "provider"));
        /* A provider with for_each is recorded on each instance instead. */
        JSON_EACH (instance, instances)
            add_provider(providers, json_text(instance, "provider"));
    }
    JSON_EACH_FIELD (address, unused, providers)
        strings_add(state->providers, address);
    strings_sort(state->providers);
}

static void read_outputs(TfState *state, const json_t *outputs)
{
    JSON_EACH_FIELD (name, output, outputs) {
        json_t *value = json_field(output, "value");
        if (json_flag(output, "sensitive")) {
            json_collect_strings(value, state->secrets);
            json_put_text(state->outputs, name, TEXT_MASK);
        } else {
            json_object_set(state->outputs, name, value ? value : json_null());
        }
    }
}

json_t *tfstate_decode(const char *text, GError **error)
{
    const JsonLimits limits = {MAX_STATE_VALUES, MAX_STATE_NESTING};
    return json_decode_exactly(text, JSON_ALLOW_NUL, limits, "the state", error);
}

static TfState *parse(const char *text, GError **error)
{
    g_autoptr(json_t) document = tfstate_decode(text, error);
    if (!document)
        return NULL;
    const json_t *resources = json_field(document, "resources");
    if (json_number_value(json_field(document, "version")) != 4 ||
        !json_text(document, "lineage") || (resources && !json_is_array(resources)))
        return fail_null(error, ERR_INVALID,
                         "this is not an unencrypted Terraform state of format 4; "
                         "'tofu state pull' prints one");
    double serial = json_number_value(json_field(document, "serial"));
    TfState *state = g_new(TfState, 1);
    *state = (TfState){.text = g_strdup(text),
                       .lineage = g_strdup(json_text(document, "lineage")),
                       .serial = (gint64)CLAMP(serial, 0, 1e18),
                       .outputs = json_object(),
                       .secrets = strings_new(),
                       .providers = strings_new()};
    read_resources(state, resources);
    read_outputs(state, json_field(document, "outputs"));
    return state;
}

/* Decoding takes several times a state's size, so large ones take turns. */
TfState *tfstate_parse(const char *text, GError **error)
{
    static GMutex large;
    if (strnlen(text, MIB(1)) < MIB(1))
        return parse(text, error);
    LOCK_BLOCK(&large);
    return parse(text, error);
}

bool tfstate_looks_rounded(const json_t *value)
{
    JSON_EACH (item, value)
        if (tfstate_looks_rounded(item))
            return true;
    JSON_EACH_FIELD (key, item, value)
        if (tfstate_looks_rounded(item))
            return true;
    /* Tofu writes no exponents, and no ".0". */
    g_autofree char *number =
        json_is_real(value) || json_is_long_number(value) ? json_encode(value, 0) : NULL;
    return number && (strchr(number, 'e') || g_str_has_suffix(number, ".0"));
}

void tfstate_restore_numbers(json_t *outputs, const char *text)
{
    g_autoptr(TfState) state = tfstate_parse(text, NULL);
    JSON_EACH_FIELD (name, exact, state ? state->outputs : NULL)
        if (tfstate_looks_rounded(json_field(outputs, name)))
            json_object_set(outputs, name, exact);
}

/* Joins the value's strings and its JSON encoding, so that keys and numbers are searched too. */
static char *searchable_text(const json_t *value)
{
    g_autoptr(GPtrArray) parts = json_to_strings(value);
    g_ptr_array_add(parts, json_encode(value, JSON_COMPACT));
    return strings_join(parts, "\n");
}

bool tfstate_value_holds(const json_t *value, const GPtrArray *secrets)
{
    g_autofree char *text = searchable_text(value);
    g_autofree char *redacted = text_redact(text, secrets);
    return !g_str_equal(text, redacted);
}

void tfstate_mask_outputs(TfState *state, const GPtrArray *secrets)
{
    JSON_EACH_FIELD (name, value, state->outputs)
        if (tfstate_value_holds(value, secrets))
            json_put_text(state->outputs, name, TEXT_MASK);
}

void tfstate_list_secrets(TfState *state, const GPtrArray *secrets)
{
    g_autoptr(json_t) document = secrets->len ? tfstate_decode(state->text, NULL) : json_null();
    g_autofree char *text = searchable_text(document);
    g_autoptr(GPtrArray) held = strings_new();
    FOR_EACH (const char, secret, secrets)
        if (*secret && strstr(text, secret))
            strings_add_once(held, secret);
    json_decref(state->hidden);
    state->hidden = held->len ? json_from_strings(held) : NULL;
}

char *tfstate_stub(const GPtrArray *providers)
{
    json_t *resources = json_array();
    FOR_EACH (const char, address, providers) {
        g_autofree char *reference = g_strdup_printf(PROVIDER_OPENING "%s\"]", address);
        g_autofree char *name = g_strdup_printf("needed%u", address_index);
        json_array_append_new(resources,
                              json_pack("{ss ss ss ss s[{si s{}}]}", "mode", "managed", "type",
                                        "stackfan_stub", "name", name, "provider", reference,
                                        "instances", "schema_version", 0, "attributes"));
    }
    g_autoptr(json_t) state = json_pack("{si si ss so}", "version", 4, "serial", 1, "lineage",
                                        "stackfan", "resources", resources);
    return json_encode(state, JSON_COMPACT);
}
