#include "model/limits.h"

#include "model/policy.h"
#include "support/list.h"
#include "support/text.h"

struct Limits {
    const Principal *principal;
    const Org *org;
    const char *action;
    json_t *grants;   /* those that allow the action */
    json_t *units;    /* by set name; null for all */
    json_t *accounts; /* by the text of a list of units */
};

Limits *limits_new(const Principal *principal, const Org *org, const char *action)
{
    if (!principal)
        return NULL;
    Limits limits = {principal, org, action, json_array(), json_object(), json_object()};
    JSON_EACH (grant, principal->grants)
        if (!action || grant_allows(grant, action))
            json_array_append(limits.grants, grant);
    return g_memdup2(&limits, sizeof limits);
}

void limits_free(Limits *limits)
{
    if (!limits)
        return;
    json_decref(limits->grants);
    json_decref(limits->units);
    json_decref(limits->accounts);
    g_free(limits);
}

const char *limits_action(const Limits *limits)
{
    return limits ? limits->action : NULL;
}

bool limits_bind(const Limits *limits)
{
    JSON_EACH (grant, limits ? limits->grants : NULL)
        if (!grant_is_limited(grant))
            return false;
    return limits != NULL;
}

bool limits_take_set(const Limits *limits, const char *set_name)
{
    JSON_EACH (grant, limits ? limits->grants : NULL)
        if (grant_takes_set(grant, set_name))
            return true;
    return !limits;
}

/* `units` are ids or paths. `unit` may be NULL, which is below nothing. */
static bool is_below(const Org *org, const Unit *unit, const json_t *units)
{
    JSON_EACH (item, unit ? units : NULL) {
        const Unit *top = org_unit(org, json_string_value(item));
        if (top && strings_contain(unit->chain, top->id))
            return true;
    }
    return false;
}

static const Unit *unit_of(const Org *org, const char *account_id)
{
    const Account *account = org_account(org, account_id);
    return account ? account->unit : NULL;
}

static bool has_every_unit(const Org *org, const json_t *grant)
{
    const json_t *units = json_field(grant, "ous");
    return json_array_size(units) == 0 || is_below(org, org->root, units);
}

static json_t *find_units(const Limits *limits, const char *set_name)
{
    g_autoptr(json_t) ids = json_array();
    JSON_EACH (grant, limits->grants) {
        if (set_name && !grant_takes_set(grant, set_name))
            continue;
        if (has_every_unit(limits->org, grant))
            return json_null();
        JSON_EACH (item, json_field(grant, "ous")) {
            const Unit *unit = org_unit(limits->org, json_string_value(item));
            if (unit)
                json_array_append_new(ids, json_string(unit->id));
        }
    }
    return g_steal_pointer(&ids);
}

const json_t *limits_units(const Limits *limits, const char *set_name)
{
    if (!limits)
        return NULL;
    const char *key = text_or(set_name, "");
    if (!json_object_get(limits->units, key))
        json_object_set_new_nocheck(limits->units, key, find_units(limits, set_name));
    return json_field(limits->units, key);
}

const json_t *limits_accounts(const Limits *limits, const char *set_name)
{
    const json_t *units = limits_units(limits, set_name);
    if (!units)
        return NULL;
    g_autofree char *key = json_encode(units, JSON_COMPACT);
    json_t *ids = json_field(limits->accounts, key);
    if (ids)
        return ids;
    ids = json_array();
    FOR_EACH (const Account, account, limits->org->accounts)
        if (is_below(limits->org, account->unit, units))
            json_array_append_new(ids, json_string(account->id));
    json_object_set_new(limits->accounts, key, ids);
    return ids;
}

bool limits_take_account(const Limits *limits, const char *set_name, const char *account_id)
{
    const json_t *units = limits_units(limits, set_name);
    return !units || is_below(limits->org, unit_of(limits->org, account_id), units);
}

bool limits_take_unit(const Limits *limits, const char *set_name, const char *unit)
{
    const json_t *units = limits_units(limits, set_name);
    return !units || is_below(limits->org, org_unit(limits->org, unit), units);
}

bool limits_touch_unit(const Limits *limits, const char *set_name, const char *unit)
{
    if (limits_take_unit(limits, set_name, unit))
        return true;
    const Unit *above = org_unit(limits->org, unit);
    JSON_EACH (id, above ? limits_units(limits, set_name) : NULL)
        if (strings_contain(org_unit(limits->org, json_string_value(id))->chain, above->id))
            return true;
    return false;
}

static bool takes_account(const Org *org, const json_t *grant, const char *account_id)
{
    return has_every_unit(org, grant) ||
           is_below(org, unit_of(org, account_id), json_field(grant, "ous"));
}

/* A pattern that matches another's text, stars included, matches all that the other does. */
static bool has_sets_of(const json_t *wide, const json_t *narrow)
{
    const json_t *patterns = json_field(narrow, "sets");
    JSON_EACH (pattern, patterns)
        if (!grant_takes_set(wide, json_string_value(pattern)))
            return false;
    return json_array_size(patterns) > 0 || grant_takes_set(wide, "*");
}

static bool has_units_of(const Org *org, const json_t *wide, const json_t *narrow)
{
    if (has_every_unit(org, wide))
        return true;
    JSON_EACH (item, json_field(narrow, "ous")) {
        const Unit *unit = org_unit(org, json_string_value(item));
        if (unit && !is_below(org, unit, json_field(wide, "ous")))
            return false;
    }
    return !has_every_unit(org, narrow);
}

static bool is_matched(const Limits *limits, const json_t *grant, const char *action,
                       const char *set_name, const char *account_id)
{
    JSON_EACH (other, limits->principal->grants)
        if (grant_allows(other, action) &&
            (set_name ? grant_takes_set(other, set_name) : has_sets_of(other, grant)) &&
            (account_id ? takes_account(limits->org, other, account_id)
                        : has_units_of(limits->org, other, grant)))
            return true;
    return false;
}

bool limits_allow_also(const Limits *limits, const char *action, const char *set_name,
                       const char *account_id)
{
    if (!limits)
        return true;
    bool has_any = false;
    JSON_EACH (grant, limits->grants) {
        if ((set_name && !grant_takes_set(grant, set_name)) ||
            (account_id && !takes_account(limits->org, grant, account_id)))
            continue;
        if (!is_matched(limits, grant, action, set_name, account_id))
            return false;
        has_any = true;
    }
    return has_any;
}

static bool is_covered(const Limits *limits, const char *set_name, const json_t *grant,
                       const char *pattern)
{
    JSON_EACH (other, limits->principal->grants)
        if (grant_takes_set(other, set_name) && has_units_of(limits->org, other, grant) &&
            grant_covers(other, grant, pattern))
            return true;
    return false;
}

bool limits_widen_by_rename(const Limits *limits, const char *old_name, const char *new_name)
{
    if (!limits)
        return false;
    JSON_EACH (grant, limits->principal->grants) {
        g_autoptr(json_t) patterns =
            grant_takes_set(grant, new_name) ? grant_patterns(grant) : NULL;
        JSON_EACH (pattern, patterns)
            if (!is_covered(limits, old_name, grant, json_string_value(pattern)))
                return true;
    }
    return false;
}

json_t *grant_with_paths(const json_t *grant, const Org *org)
{
    json_t *copy = json_deep_copy(grant);
    JSON_EACH (item, json_field(copy, "ous")) {
        const Unit *unit = org_unit(org, json_string_value(item));
        if (unit)
            json_string_set(item, unit->path);
    }
    return copy;
}

static char *joined(const json_t *list)
{
    g_autoptr(GPtrArray) items = json_to_strings(list);
    return strings_join(items, ", ");
}

char *limits_describe(const Limits *limits)
{
    g_autoptr(GPtrArray) parts = strings_new();
    JSON_EACH (grant, limits->grants) {
        g_autoptr(json_t) shown = grant_with_paths(grant, limits->org);
        g_autofree char *sets = joined(json_field(shown, "sets"));
        g_autofree char *units = joined(json_field(shown, "ous"));
        g_autofree char *part = g_strconcat(*sets ? "the sets " : "the accounts", sets,
                                            *units ? " in " : "", units, NULL);
        strings_add_once(parts, part);
    }
    return parts->len ? strings_join(parts, " and ") : g_strdup("nothing");
}
