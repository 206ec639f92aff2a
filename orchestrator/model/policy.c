#include "model/policy.h"

#include "model/names.h"
#include "model/roles.h"
#include "support/list.h"
#include "support/text.h"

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

bool grant_denies(const json_t *grant, const char *action)
{
    return first_match(json_field(grant, "deny"), action) != NULL;
}

bool grant_allows(const json_t *grant, const char *action)
{
    bool is_allowed = first_match(json_field(grant, "allow"), action) != NULL;
    JSON_EACH (role, json_field(grant, "roles"))
        is_allowed = is_allowed || role_allows(json_string_value(role), action);
    return is_allowed && !grant_denies(grant, action);
}

json_t *grant_patterns(const json_t *grant)
{
    json_t *patterns = json_array();
    JSON_EACH (role, json_field(grant, "roles"))
        for (const char *const *each = role_patterns(json_string_value(role)); each && *each;
             each++)
            json_array_append_new(patterns, json_string(*each));
    json_array_extend(patterns, json_field(grant, "allow"));
    return patterns;
}

/* A pattern that matches another's text, stars included, matches all that the other does. */
bool grant_covers(const json_t *wide, const json_t *narrow, const char *pattern)
{
    JSON_EACH (denial, json_field(wide, "deny"))
        if (!grant_denies(narrow, json_string_value(denial)))
            return false;
    g_autoptr(json_t) patterns = grant_patterns(wide);
    return first_match(patterns, pattern) != NULL;
}

bool grant_takes_set(const json_t *grant, const char *set_name)
{
    const json_t *patterns = json_field(grant, "sets");
    JSON_EACH (pattern, patterns)
        if (g_pattern_match_simple(json_string_value(pattern), set_name))
            return true;
    return json_array_size(patterns) == 0;
}

bool grant_is_limited(const json_t *grant)
{
    return json_array_size(json_field(grant, "sets")) + json_array_size(json_field(grant, "ous")) >
           0;
}

bool grant_is_sound(const json_t *grant)
{
    static const char *const keys[] = {"roles", "allow", "deny", "sets", "ous", NULL};
    JSON_EACH_FIELD (key, list, grant) {
        if (!g_strv_contains(keys, key) || !json_is_array(list))
            return false;
        JSON_EACH (item, list)
            if (!json_is_string(item))
                return false;
    }
    return json_is_object(grant);
}

bool grant_check(const json_t *grant, GError **error)
{
    JSON_EACH (role, json_field(grant, "roles"))
        if (!role_check_name(json_string_value(role), error))
            return false;
    JSON_EACH (item, json_field(grant, "sets")) {
        const char *pattern = json_string_value(item);
        g_autofree char *example = g_strdelimit(g_strdup(pattern), "*", 'x');
        if (!name_check(example, "set", NULL))
            return fail(error, ERR_INVALID,
                        "'%.140s' can match no set; give a set's name, with * for any run of "
                        "characters, such as 'app-*'",
                        pattern);
    }
    return true;
}

static bool check_patterns(const json_t *patterns, const GPtrArray *actions, GError **error)
{
    JSON_EACH (item, patterns) {
        const char *pattern = json_string_value(item);
        bool used = false;
        FOR_EACH (const char, action, actions)
            used |= policy_pattern_matches(pattern, action);
        g_autofree char *hint = used ? NULL : text_suggest(pattern, actions);
        if (!used)
            return fail(
                error, ERR_INVALID,
                "the pattern '%s' matches no action.%s docs/reference/security.md lists them",
                pattern, hint);
    }
    return true;
}

bool grant_check_actions(const json_t *grant, const GPtrArray *actions, GError **error)
{
    return check_patterns(json_field(grant, "allow"), actions, error) &&
           check_patterns(json_field(grant, "deny"), actions, error);
}

bool policy_check(const Principal *principal, const char *action, GError **error)
{
    JSON_EACH (grant, principal->grants)
        if (grant_allows(grant, action))
            return true;
    const char *kind = PRINCIPAL_KIND_NAMES[principal->kind];
    if (principal->issuer)
        return fail(error, ERR_DENIED,
                    "the %s %s is not allowed %s; sso.%s in the server's config.yaml gives roles",
                    kind, principal->name, action,
                    principal->kind == PRINCIPAL_PERSON ? "groups" : "pipelines");
    const char *denial =
        first_match(json_field(json_array_get(principal->grants, 0), "deny"), action);
    if (denial)
        return fail(error, ERR_DENIED,
                    "the %s %s is denied %s; the home's owner can revoke the %s and create it "
                    "again without --deny '%s'",
                    kind, principal->name, action, kind, denial);
    return fail(error, ERR_DENIED,
                "the %s %s is not allowed %s; the home's owner can revoke the %s and create it "
                "again with --allow %s",
                kind, principal->name, action, kind, action);
}
