#include "model/policy.h"

bool policy_pattern_matches(const char *pattern, const char *action)
{
    g_autofree char *folded_pattern = g_ascii_strdown(pattern, -1);
    g_autofree char *folded_action = g_ascii_strdown(action, -1);
    return g_pattern_match_simple(folded_pattern, folded_action);
}

static const char *first_match(const json_t *patterns, const char *action)
{
    JSON_EACH (pattern, patterns)
        if (policy_pattern_matches(json_string_value(pattern), action))
            return json_string_value(pattern);
    return NULL;
}

bool policy_check(const Credential *credential, const char *action, GError **error)
{
    const char *kind = CREDENTIAL_KIND_NAMES[credential->kind];
    const char *denial = first_match(credential->deny, action);
    if (denial)
        return fail(error, ERR_DENIED,
                    "the %s %s is denied %s; the home's owner can revoke the %s and create it "
                    "again without --deny '%s'",
                    kind, credential->name, action, kind, denial);
    return first_match(credential->allow, action) ||
           fail(error, ERR_DENIED,
                "the %s %s is not allowed %s; the home's owner can revoke the %s and create it "
                "again with --allow %s",
                kind, credential->name, action, kind, action);
}

char *credential_label(const Credential *credential)
{
    return g_strconcat(CREDENTIAL_KIND_NAMES[credential->kind], ":", credential->name, NULL);
}
