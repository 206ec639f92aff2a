#include "home/sso/settings.h"

#include "model/policy.h"
#include "support/list.h"

GPtrArray *claim_values(const json_t *claims, const char *name)
{
    json_t *claim = json_field(claims, name);
    g_autoptr(json_t) items = json_is_array(claim) ? json_incref(claim) : json_pack("[O*]", claim);
    GPtrArray *values = strings_new();
    JSON_EACH (item, items)
        if (json_is_string(item) || json_is_integer(item) || json_is_boolean(item))
            g_ptr_array_add(values, json_display(item));
    return values;
}

static bool any_matches(const json_t *patterns, const GPtrArray *values)
{
    JSON_EACH (pattern, patterns)
        FOR_EACH (const char, value, values)
            if (g_pattern_match_simple(json_string_value(pattern), value))
                return true;
    return false;
}

const char *pipeline_mismatch(const Pipeline *pipeline, const json_t *claims)
{
    JSON_EACH_FIELD (name, patterns, pipeline->claims) {
        g_autoptr(GPtrArray) values = claim_values(claims, name);
        if (!any_matches(patterns, values))
            return name;
    }
    return NULL;
}

static bool is_current(gint64 expire_time, gint64 now)
{
    return !expire_time || now < expire_time;
}

/* A caller that signed on for another account than today's must sign on again. Its claims record
   the setting, since only the organization knows which account the default is. */
static bool is_from(const Principal *principal, const Issuer *issuer, const char *account_id)
{
    return issuer && g_str_equal(issuer_url(issuer), principal->issuer) &&
           g_strcmp0(json_text(principal->claims, ACCOUNT_SETTING_CLAIM), account_id) == 0;
}

json_t *sso_grants_of(const SsoSettings *settings, const Principal *principal, gint64 now)
{
    json_t *grants = json_array();
    if (!settings)
        return grants;
    g_autoptr(GPtrArray) groups = claim_values(principal->claims, "groups");
    FOR_EACH (const GroupGrant, entry, settings->groups)
        if (principal->kind == PRINCIPAL_PERSON && strings_contain(groups, entry->group) &&
            is_from(principal, settings->provider, settings->account_id) &&
            is_current(entry->expire_time, now))
            json_array_append_new(grants, json_deep_copy(entry->grant));
    FOR_EACH (const Pipeline, entry, settings->pipelines)
        if (principal->kind == PRINCIPAL_PIPELINE && g_str_equal(entry->name, principal->name) &&
            is_from(principal, entry->issuer, entry->account_id) &&
            !pipeline_mismatch(entry, principal->claims) && is_current(entry->expire_time, now))
            json_array_append_new(grants, json_deep_copy(entry->grant));
    return grants;
}

static bool check_entry(const char *kind, const char *name, const json_t *grant,
                        const GPtrArray *actions, GError **error)
{
    if (grant_check_actions(grant, actions, error))
        return true;
    g_prefix_error(error, "config.yaml, the %s '%s' under sso: ", kind, name);
    return false;
}

bool sso_check_actions(const SsoSettings *settings, const GPtrArray *actions, GError **error)
{
    if (!settings)
        return true;
    FOR_EACH (const GroupGrant, entry, settings->groups)
        if (!check_entry("group", entry->group, entry->grant, actions, error))
            return false;
    FOR_EACH (const Pipeline, entry, settings->pipelines)
        if (!check_entry("pipeline", entry->name, entry->grant, actions, error))
            return false;
    return true;
}

static void add_unknown(GPtrArray *warnings, const Org *org, const char *name,
                        const char *account_id, const json_t *grant)
{
    if (account_id && !org_account(org, account_id))
        g_ptr_array_add(warnings, g_strdup_printf("config.yaml has '%s' act as account %s, which "
                                                  "is not in the organization",
                                                  name, account_id));
    JSON_EACH (unit, json_field(grant, "ous"))
        if (!org_unit(org, json_string_value(unit)))
            g_ptr_array_add(warnings, g_strdup_printf("config.yaml gives '%s' the OU %s, which is "
                                                      "not in the organization",
                                                      name, json_string_value(unit)));
}

GPtrArray *sso_unknown_places(const SsoSettings *settings, const Org *org)
{
    GPtrArray *warnings = strings_new();
    if (!settings)
        return warnings;
    FOR_EACH (const GroupGrant, entry, settings->groups)
        add_unknown(warnings, org, entry->group, settings->account_id, entry->grant);
    FOR_EACH (const Pipeline, entry, settings->pipelines)
        add_unknown(warnings, org, entry->name, entry->account_id, entry->grant);
    return warnings;
}
