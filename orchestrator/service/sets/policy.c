#include "service/sets/policy.h"

#include "model/passing_errors.h"
#include "service/access/actor.h"
#include "service/access/confinement.h"
#include "service/access/permissions.h"
#include "targeting/rules.h"

static bool check_health_name(const Call *call, const StackSet *set, const char *name,
                              GError **error)
{
    if (name && set->member_owned)
        return fail(error, ERR_DENIED,
                    "health checks are the operator's programs, which a member's set may not run");
    return !name || g_hash_table_contains(call->home->config->health_commands, name) ||
           fail(error, ERR_INVALID,
                "there is no health check named '%s'; add it under health_checks in config.yaml",
                name);
}

bool set_policy_check_waves(const Call *call, const StackSet *set, const json_t *waves,
                            GError **error)
{
    JSON_EACH (wave, waves) {
        const char *unit = json_text(json_field(wave, "when"), "ou");
        const char *account_id = json_text(json_field(wave, "when"), "account");
        bool pauses =
            json_flag(wave, "gate") || json_text(wave, "health") || json_int(wave, "bake_seconds");
        if (!check_health_name(call, set, json_text(wave, "health"), error))
            return false;
        if (unit && pauses && !org_unit(call->org, unit))
            return fail(error, ERR_INVALID,
                        "wave %zu is for the OU %s, which no longer exists, so its checks would be "
                        "passed over; 'stackfan set update %s --wave' gives the set other waves",
                        wave_index + 1, unit, set->name);
        if (account_id && pauses && !org_account(call->org, account_id))
            return fail(error, ERR_INVALID,
                        "wave %zu is for account %s, which has left, so its checks would be "
                        "passed over; 'stackfan set update %s --wave' gives the set other waves",
                        wave_index + 1, account_id, set->name);
    }
    return true;
}

json_t *set_policy_condition(const Call *call, const StackSet *set, const json_t *given,
                             GError **error)
{
    /* First, so that no message tells a member which accounts exist. */
    const char *account_id = json_text(given, "account");
    g_autoptr(json_t) unit =
        json_pack("{s[s*]}", "organizational_unit_ids", json_text(given, "ou"));
    if (!confinement_check_targets(call, set->name, unit, error))
        return NULL;
    return !account_id || call_check_reach(call, set, account_id, error)
               ? condition_resolve(call->org, given, error)
               : NULL;
}

static json_t *resolve_wave(const Call *call, const StackSet *set, const json_t *given,
                            bool is_last, GError **error)
{
    static const char *const fields[] = {"count", "percentage", "tolerance", "bake_seconds",
                                         "health"};
    g_autoptr(json_t) when = set_policy_condition(call, set, json_field(given, "when"), error);
    if (!when || !check_health_name(call, set, json_text(given, "health"), error))
        return NULL;
    if (json_field(given, "count") && json_field(given, "percentage"))
        return fail_null(error, ERR_INVALID, "give a count or a percentage, not both");
    if (!is_last && json_object_size(when) == 0 && !json_field(given, "count") &&
        !json_field(given, "percentage"))
        return fail_null(error, ERR_INVALID,
                         "it takes all that is left, so no wave can follow it; give it a count, a "
                         "percentage, an account, an OU, a tag or a region");
    json_t *wave = json_pack("{sO* so*}", "when", json_object_size(when) ? when : NULL, "gate",
                             json_flag(given, "gate") ? json_true() : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set(wave, fields[i], json_field(given, fields[i]));
    return wave;
}

json_t *set_policy_waves(const Call *call, const StackSet *set, const json_t *given, GError **error)
{
    g_autoptr(json_t) waves = json_array();
    JSON_EACH (wave, given) {
        if (json_array_append_new(waves, resolve_wave(call, set, wave,
                                                      wave_index + 1 == json_array_size(given),
                                                      error)) == 0)
            continue;
        g_prefix_error(error, "%s%swave %zu: ", json_text_or(wave, "origin", ""),
                       json_text(wave, "origin") ? ": " : "", wave_index + 1);
        return NULL;
    }
    return g_steal_pointer(&waves);
}

/* Takes `value`. */
static void put_unless(json_t *policy, const char *key, json_t *value, bool is_default)
{
    json_object_set_new(policy, key, value);
    if (is_default)
        json_object_del(policy, key);
}

static bool apply_auto_deploy(json_t *policy, const json_t *given, GError **error)
{
    const json_t *present = json_field(policy, "auto_deploy");
    bool enabled = json_field(given, "enabled") ? json_flag(given, "enabled") : present != NULL;
    if (!enabled && (json_field(given, "leavers") || json_field(given, "max_destroy")))
        return fail(
            error, ERR_INVALID,
            "what happens to leavers is a setting of auto-deploy, which is off; add --auto-deploy");
    const json_t *cap =
        json_field(json_field(given, "max_destroy") ? given : present, "max_destroy");
    put_unless(policy, "auto_deploy",
               json_pack("{sb ss sI}", "enabled", true, "leavers",
                         json_text_or(given, "leavers", json_text_or(present, "leavers", "retain")),
                         "max_destroy", cap ? json_integer_value(cap) : DEFAULT_MAX_DESTROY),
               !enabled);
    return true;
}

bool set_policy_apply(const Call *call, StackSet *set, const json_t *waves,
                      const json_t *auto_deploy, GError **error)
{
    json_t *policy = set->policy;
    JSON_EACH (pattern, json_field(policy, "retry_on"))
        if (g_strcmp0(json_string_value(pattern), "none") == 0)
            return fail(error, ERR_INVALID,
                        "'none' is no pattern for retry_on. To have none, give --retry-on none "
                        "alone, or drop the manifest's key");
    if (!passing_patterns_check(json_field(policy, "retry_on"), error))
        return false;
    if (waves) {
        json_t *resolved = set_policy_waves(call, set, waves, error);
        if (!resolved)
            return false;
        put_unless(policy, "waves", resolved, json_array_size(resolved) == 0);
    }
    return apply_auto_deploy(policy, auto_deploy, error);
}

static bool differs(const json_t *a, const json_t *b, const char *key)
{
    return json_field(a, key) != json_field(b, key) &&
           !json_equal(json_field(a, key), json_field(b, key));
}

bool set_policy_authorize(const Call *call, StackSet *set, const json_t *earlier, bool takes_over,
                          GError **error)
{
    bool guarded = json_field(earlier, "approval") || json_field(earlier, "separate_approver");
    if (guarded &&
        (differs(earlier, set->policy, "approval") ||
         differs(earlier, set->policy, "separate_approver")) &&
        !call_check_action(call, "stackfan:approval:configure", error))
        return false;
    bool automatic = json_field(set->policy, "auto_deploy") != NULL;
    if (automatic && !takes_over)
        return true;
    json_decref(set->auto_deployer);
    set->auto_deployer = automatic ? actor_of(call) : NULL;
    return !automatic || auto_deploy_check_allowed(call, error);
}
