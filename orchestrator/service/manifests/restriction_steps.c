#include "service/manifests/restriction_steps.h"

#include "service/manifests/steps.h"
#include "service/restrictions/definition.h"
#include "store/instances.h"
#include "store/restrictions.h"
#include "support/text.h"

static const struct {
    const char *noun;
    const char *path;
    const char *permission;
} ROUTES[] = {[RESTRICTION_FREEZE] = {"freeze", "/stackfan/v1/freezes", "stackfan:freeze:change"},
              [RESTRICTION_EXEMPTION] = {"exemption", "/stackfan/v1/exemptions",
                                         "stackfan:exemption:change"}};

/* What it says, without where it was read. */
static json_t *declaration_of(const json_t *item)
{
    json_t *declared = json_deep_copy(item);
    json_object_del(declared, "origin");
    json_object_del(json_field(declared, "deployment_targets"), "origin");
    json_object_del(json_field(declared, "deployment_targets"), "domain_id_origins");
    return declared;
}

/* A line for each of its parts. */
static char *details_of(const json_t *declared)
{
    static const char *const order[] = {"deployment_targets", "from",     "until", "cron",
                                        "duration_seconds",   "time_zone"};
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        g_autoptr(json_t) value = json_deep_copy(json_field(declared, order[i]));
        json_object_del(value, "in_any_unit");
        g_autofree char *text = value ? json_display(value) : NULL;
        if (text)
            g_string_append_printf(lines, "\n%s: %s", order[i], text);
    }
    return g_string_free(lines, FALSE);
}

static json_t *add_step(json_t *steps, const Comparison *comparison, RestrictionKind kind,
                        const char *verb, const json_t *declared, json_t *body)
{
    g_autofree char *details = details_of(declared);
    g_autofree char *reason =
        g_strdelimit(g_strdup(json_text_or(declared, "reason", "")), "\r\n", ' ');
    json_t *step = manifest_add_step(
        steps, comparison->set->name, body ? "POST" : "DELETE", NULL, body, "%s %s %s: %s%s", verb,
        body ? (kind ? "an" : "a") : "the", ROUTES[kind].noun, reason, details);
    json_put_text(step, "path", ROUTES[kind].path);
    return step;
}

static bool check_regions(const Comparison *comparison, const json_t *targets, GError **error)
{
    g_autoptr(GPtrArray) known = scope_regions(comparison->scope);
    g_ptr_array_extend_and_steal(
        known, instances_other_regions(comparison->call->store, comparison->set->id, known));
    JSON_EACH (item, json_field(targets, "regions")) {
        g_autofree char *hint = text_suggest(json_string_value(item), known);
        if (!strings_contain(known, json_string_value(item)))
            return fail(error, ERR_INVALID, "the set '%s' has nothing in the region '%s'.%s",
                        comparison->set->name, json_string_value(item), hint);
    }
    return true;
}

static bool add_addition(json_t *steps, const Comparison *comparison, RestrictionKind kind,
                         json_t *declared, GError **error)
{
    RestrictionRequest request = {.deployment_targets = json_field(declared, "deployment_targets"),
                                  .from = json_text(declared, "from"),
                                  .until = json_text(declared, "until"),
                                  .duration_seconds = (int)json_int(declared, "duration_seconds"),
                                  .cron = json_text(declared, "cron"),
                                  .time_zone = json_text(declared, "time_zone"),
                                  .reason = json_text(declared, "reason"),
                                  .declared = declared};
    g_autoptr(Restriction) checked =
        call_check_action(comparison->call, ROUTES[kind].permission, error)
            ? restriction_from_request(comparison->call, comparison->set, kind, &request, error)
            : NULL;
    if (!checked || !check_regions(comparison, request.deployment_targets, error))
        return false;
    json_t *body = json_copy(declared);
    json_put_text(body, "stack_set_name",
                  (comparison->present ? comparison->present : comparison->set)->name);
    json_put_text(body, "manifest", json_text(comparison->wanted->definition.settings, "manifest"));
    json_object_set(body, "declared", declared);
    add_step(steps, comparison, kind, "add", declared, body);
    return true;
}

static char *key_of(const json_t *declared)
{
    return json_encode(declared, JSON_COMPACT | JSON_SORT_KEYS);
}

/* Additions come first, so that a changed one leaves no gap. One that has ended stays known, and is
   not added again. */
static bool add_kind(json_t *steps, const Comparison *comparison, RestrictionKind kind,
                     const json_t *items, GError **error)
{
    g_autoptr(GPtrArray) stored =
        restrictions_of_set(comparison->call->store, comparison->set->id, kind);
    g_autoptr(GHashTable) present = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Restriction, each, stored)
        if (json_field(each->definition, "declared"))
            g_hash_table_add(present, key_of(json_field(each->definition, "declared")));
    JSON_EACH (item, items) {
        g_autoptr(json_t) declared = declaration_of(item);
        g_autofree char *key = key_of(declared);
        if (g_hash_table_add(wanted, g_strdup(key)) && !g_hash_table_contains(present, key) &&
            !add_addition(steps, comparison, kind, declared, error)) {
            g_prefix_error(error, "%s: ", json_text_or(item, "origin", ROUTES[kind].noun));
            return false;
        }
    }
    FOR_EACH (const Restriction, each, stored) {
        const json_t *declared = json_field(each->definition, "declared");
        g_autofree char *key = declared ? key_of(declared) : NULL;
        if (!key || g_hash_table_contains(wanted, key) || restriction_has_ended(each, now_ms()))
            continue;
        if (!call_check_action(comparison->call, ROUTES[kind].permission, error))
            return false;
        json_object_set_new(add_step(steps, comparison, kind, "end", declared, NULL), "path",
                            json_sprintf("%s/%s", ROUTES[kind].path, each->uuid));
    }
    return true;
}

bool manifest_add_restriction_steps(const Comparison *comparison, json_t *steps, GError **error)
{
    g_autoptr(json_t) own = json_array();
    if (!add_kind(own, comparison, RESTRICTION_FREEZE, comparison->wanted->freezes, error) ||
        !add_kind(own, comparison, RESTRICTION_EXEMPTION, comparison->wanted->exemptions, error))
        return false;
    /* Nothing is released until all that is to be protected is. */
    for (int removes = 0; removes <= 1; removes++)
        JSON_EACH (step, own)
            if (json_flag(step, "removes") == removes)
                json_array_append(steps, step);
    return true;
}
