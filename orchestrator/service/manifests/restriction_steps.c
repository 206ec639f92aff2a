#include "service/manifests/restriction_steps.h"

#include "lifecycle/ledger.h"
#include "service/manifests/steps.h"
#include "service/restrictions/definition.h"
#include "store/instances.h"
#include "store/restrictions.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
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

/* A line for each of its parts, with the manifest's keys. A review must have shown each. */
static char *details_of(const json_t *declared)
{
    static const char *const parts[][2] = {{"organizational_unit_ids", "ou"},
                                           {"domain_ids", "accounts"},
                                           {"domain_id_filter_type", "filter"},
                                           {"tags", "tags"},
                                           {"excluded_tags", "exclude_tags"},
                                           {"regions", "regions"},
                                           {"from", "from"},
                                           {"until", "until"},
                                           {"cron", "cron"},
                                           {"time_zone", "time_zone"}};
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const json_t *value = json_field(json_field(declared, "deployment_targets"), parts[i][0]);
        g_autoptr(GPtrArray) texts = strings_new();
        json_collect_strings(value ? value : json_field(declared, parts[i][0]), texts);
        g_autofree char *text = strings_join(texts, ", ");
        text_truncate(text, MAX_LABEL_BYTES);
        if (*text)
            g_string_append_printf(lines, "\n%s: %s", parts[i][1], text);
    }
    g_autofree char *length = text_typed_duration(json_int(declared, "duration_seconds"));
    if (json_int(declared, "duration_seconds"))
        g_string_append_printf(lines, "\nfor: %s", length);
    return g_string_free(lines, FALSE);
}

/* With no body, the step ends one. */
static void add_step(json_t *steps, const Comparison *comparison, const Restriction *restriction,
                     const json_t *parts, json_t *body)
{
    RestrictionKind kind = restriction->kind;
    g_autofree char *details = details_of(parts);
    g_autofree char *reason = g_strdelimit(g_strdup(restriction->reason), "\r\n", ' ');
    json_t *step =
        manifest_add_step(steps, comparison->set->name, body ? "POST" : "DELETE", NULL,
                          body ? body : json_pack("{sb}", "by_manifest", true), "%s the %s: %s%s",
                          body ? "add" : "end", ROUTES[kind].noun, reason, details);
    json_object_set_new(
        step, "path",
        json_sprintf("%s%s%s", ROUTES[kind].path, body ? "" : "/", body ? "" : restriction->uuid));
    /* One that has run out releases nothing, and so needs no consent. */
    if (restriction_has_ended(restriction, now_ms()))
        json_object_set_new(step, "removes", json_false());
}

static char *digest_of(const json_t *declared)
{
    g_autofree char *text = json_encode(declared, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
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
    g_autofree char *digest = digest_of(declared);
    RestrictionRequest request = {.deployment_targets = json_field(declared, "deployment_targets"),
                                  .from = json_text(declared, "from"),
                                  .until = json_text(declared, "until"),
                                  .duration_seconds = (int)json_int(declared, "duration_seconds"),
                                  .cron = json_text(declared, "cron"),
                                  .time_zone = json_text(declared, "time_zone"),
                                  .reason = json_text(declared, "reason"),
                                  .declared = digest};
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
    json_put_text(body, "declared", digest);
    add_step(steps, comparison, checked, declared, body);
    return true;
}

/* One that has ended stays known while the manifest has it, and is not added again. */
static bool add_kind(json_t *steps, const Comparison *comparison, RestrictionKind kind,
                     const json_t *items, GError **error)
{
    g_autoptr(GPtrArray) stored =
        restrictions_of_set(comparison->call->store, comparison->set->id, kind);
    g_autoptr(GHashTable) present = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Restriction, each, stored)
        if (json_text(each->definition, "declared"))
            g_hash_table_add(present, g_strdup(json_text(each->definition, "declared")));
    JSON_EACH (item, items) {
        g_autoptr(json_t) declared = declaration_of(item);
        g_autofree char *key = digest_of(declared);
        if (g_hash_table_add(wanted, g_strdup(key)) && !g_hash_table_contains(present, key) &&
            !add_addition(steps, comparison, kind, declared, error)) {
            g_prefix_error(error, "%s: ", json_text_or(item, "origin", ROUTES[kind].noun));
            return false;
        }
    }
    FOR_EACH (const Restriction, each, stored) {
        const char *key = json_text(each->definition, "declared");
        if (!key || g_hash_table_contains(wanted, key))
            continue;
        if (!call_check_action(comparison->call, ROUTES[kind].permission, error))
            return false;
        add_step(steps, comparison, each, each->definition, NULL);
    }
    return true;
}

static bool wants_any(const Comparison *comparison, const Operation *deletion)
{
    EACH_RECORD (const Instance, instance, call_ledger(comparison->call), passed_over,
                 deletion->id) {
        const Account *account = org_account(comparison->call->org, instance->account_id);
        if (account && scope_covers(comparison->scope, account, instance->region))
            return true;
    }
    return false;
}

/* A deletion that waits for its instances' release must not take one that is wanted again. The
   manifest asks anew for the others. Returns whether it has added a step. */
static bool call_off_deletions(const Comparison *comparison, json_t *steps)
{
    const StackSet *set = comparison->present;
    if (!set)
        return false;
    OVERLOOK_DAMAGE(comparison->call->store);
    Ledger *ledger = call_ledger(comparison->call);
    g_autoptr(GPtrArray) originals = ledger->to_catch_up(ledger, set->id);
    size_t before = json_array_size(steps);
    FOR_EACH (const Operation, original, originals) {
        if (!operation_traits(original)->removes || !wants_any(comparison, original))
            continue;
        g_autofree char *path = g_strconcat("/operations/", original->uuid, "/stop", NULL);
        json_t *step = manifest_add_step(steps, set->name, "POST", path, json_object(),
                                         "call off the rest of the deletion %.8s", original->uuid);
        json_put_text(step, "stack_set_name", comparison->set->name);
    }
    return json_array_size(steps) > before;
}

bool manifest_add_restriction_steps(const Comparison *comparison, json_t *steps, bool *takes_over,
                                    GError **error)
{
    g_autoptr(json_t) own = json_array();
    if (!add_kind(own, comparison, RESTRICTION_FREEZE, comparison->wanted->freezes, error) ||
        !add_kind(own, comparison, RESTRICTION_EXEMPTION, comparison->wanted->exemptions, error))
        return false;
    /* Nothing is released until all that is to be protected is. */
    JSON_EACH (step, own)
        if (!json_flag(step, "removes"))
            json_array_append(steps, step);
    *takes_over = call_off_deletions(comparison, steps);
    JSON_EACH (step, own)
        if (json_flag(step, "removes")) {
            json_array_append(steps, step);
            *takes_over = true;
        }
    return true;
}
