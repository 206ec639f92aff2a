#include "model/policy.h"

bool policy_pattern_matches(const char *pattern, const char *action)
{
    g_autofree char *folded_pattern = g_ascii_strdown(pattern, -1);
    g_autofree char *folded_action = g_ascii_strdown(action, -1);
    return g_pattern_match_simple(folded_pattern, folded_action);
}

static bool any_matches(const json_t *patterns, const char *action)
{
    JSON_EACH (pattern, patterns)
        if (policy_pattern_matches(json_string_value(pattern), action))
            return true;
    return false;
}

bool policy_check(const Credential *credential, const char *action, GError **error)
{
    bool denied = any_matches(credential->deny, action);
    return (!denied && any_matches(credential->allow, action)) ||
           fail(error, ERR_DENIED, "the %s %s is %s %s", CREDENTIAL_KIND_NAMES[credential->kind],
                credential->name, denied ? "denied" : "not allowed", action);
}

char *credential_label(const Credential *credential)
{
    return g_strconcat(CREDENTIAL_KIND_NAMES[credential->kind], ":", credential->name, NULL);
}
