#include "targeting/scope.h"

#include "support/list.h"

typedef struct {
    bool include;
    Targets *targets;
} Rule;

struct Scope {
    GPtrArray *rules;
};

static void rule_free(Rule *rule)
{
    targets_free(rule->targets);
    g_free(rule);
}

static Rule *rule_new(bool include, const json_t *targets)
{
    Rule *rule = g_new(Rule, 1);
    *rule = (Rule){include, targets_from_json(targets)};
    return rule;
}

Scope *scope_from_json(const json_t *rules)
{
    Scope *scope = g_new(Scope, 1);
    scope->rules = list_new(rule_free);
    JSON_EACH (rule, rules)
        g_ptr_array_add(scope->rules,
                        rule_new(json_flag(rule, "include"), json_field(rule, "targets")));
    return scope;
}

json_t *scope_to_json(const Scope *scope)
{
    json_t *rules = json_array();
    FOR_EACH (const Rule, rule, scope->rules)
        json_array_append_new(rules, json_pack("{sb so}", "include", rule->include, "targets",
                                               targets_to_json(rule->targets)));
    return rules;
}

void scope_free(Scope *scope)
{
    g_ptr_array_unref(scope->rules);
    g_free(scope);
}

/* Appends a rule, and drops any earlier rule with the same targets, which could never decide. */
static void append(Scope *scope, bool include, const Targets *targets)
{
    g_autoptr(json_t) added = targets_to_json(targets);
    for (guint i = scope->rules->len; i-- > 0;) {
        g_autoptr(json_t) earlier = targets_to_json(((Rule *)scope->rules->pdata[i])->targets);
        if (json_equal(earlier, added))
            g_ptr_array_remove_index(scope->rules, i);
    }
    g_ptr_array_add(scope->rules, rule_new(include, added));
}

void scope_include(Scope *scope, const Targets *targets)
{
    append(scope, true, targets);
}

/* Returns the rule's OUs that `excluded` does not remove entirely. */
static GPtrArray *surviving_units(const Rule *rule, const Targets *excluded, const Org *org)
{
    GPtrArray *units = strings_new();
    bool whole_units = (excluded->filter == FILTER_NONE || excluded->filter == FILTER_UNION) &&
                       !targets_use_tags(excluded);
    FOR_EACH (const char, id, rule->targets->unit_ids) {
        const Unit *unit = org_unit(org, id);
        /* A union also selects accounts outside its OUs, so its OUs cannot be trimmed alone. */
        if (!whole_units || rule->targets->filter == FILTER_UNION ||
            !(unit ? targets_span(excluded, unit->chain)
                   : g_hash_table_contains(excluded->unit_index, id)))
            strings_add(units, id);
    }
    return units;
}

static void keep_part(GPtrArray *kept, const Rule *rule, GPtrArray *regions, GPtrArray *units)
{
    if (regions->len == 0 || (units->len == 0 && rule->targets->unit_ids->len > 0))
        return;
    Targets part = *rule->targets;
    part.regions = regions;
    part.unit_ids = units;
    g_autoptr(json_t) targets = targets_to_json(&part);
    g_ptr_array_add(kept, rule_new(rule->include, targets));
}

static void keep_trimmed(GPtrArray *kept, const Rule *rule, const Targets *excluded, const Org *org)
{
    g_autoptr(GPtrArray) units = surviving_units(rule, excluded, org);
    bool trimmed = units->len < rule->targets->unit_ids->len;
    g_autoptr(GPtrArray) untouched = strings_new();
    g_autoptr(GPtrArray) touched = strings_new();
    FOR_EACH (const char, region, rule->targets->regions)
        strings_add(trimmed && strings_contain(excluded->regions, region) ? touched : untouched,
                    region);
    keep_part(kept, rule, untouched, rule->targets->unit_ids);
    keep_part(kept, rule, touched, units);
}

void scope_exclude(Scope *scope, const Targets *targets, const Org *org)
{
    GPtrArray *kept = list_new(rule_free);
    FOR_EACH (const Rule, rule, scope->rules)
        keep_trimmed(kept, rule, targets, org);
    g_ptr_array_unref(scope->rules);
    scope->rules = kept;
    append(scope, false, targets);
    while (kept->len > 0 && !((Rule *)kept->pdata[0])->include)
        g_ptr_array_remove_index(kept, 0);
}

static bool covers(const Scope *scope, const Account *account, const GPtrArray *chain,
                   const char *region, bool any_tags)
{
    for (guint i = scope->rules->len; i-- > 0;) {
        const Rule *rule = scope->rules->pdata[i];
        if (strings_contain(rule->targets->regions, region) &&
            targets_select(rule->targets, account->id, chain) &&
            ((any_tags && rule->include) || targets_allow_tags(rule->targets, account->tags)))
            return rule->include;
    }
    return false;
}

bool scope_covers(const Scope *scope, const Account *account, const char *region)
{
    return covers(scope, account, account->unit->chain, region, false);
}

bool scope_covers_in_units(const Scope *scope, const Account *account, const GPtrArray *chain,
                           const char *region)
{
    return covers(scope, account, chain, region, true);
}

bool scope_reaches(const Scope *scope, const Account *account)
{
    FOR_EACH (const Rule, rule, scope->rules)
        if (rule->include && (targets_span(rule->targets, account->unit->chain) ||
                              targets_select(rule->targets, account->id, account->unit->chain)))
            return true;
    return false;
}

bool scope_uses_tags(const Scope *scope)
{
    FOR_EACH (const Rule, rule, scope->rules)
        if (targets_use_tags(rule->targets))
            return true;
    return false;
}

void scope_extend(Scope *scope, const json_t *list, bool include, const Org *org)
{
    JSON_EACH (item, list) {
        g_autoptr(Targets) targets = targets_from_json(item);
        if (include)
            scope_include(scope, targets);
        else
            scope_exclude(scope, targets, org);
    }
}

Scope *scope_of_targets(const json_t *list)
{
    Scope *scope = scope_from_json(NULL);
    JSON_EACH (targets, list)
        g_ptr_array_add(scope->rules, rule_new(true, targets));
    return scope;
}

static GPtrArray *included_names(const Scope *scope, bool regions)
{
    GPtrArray *names = strings_new();
    g_autoptr(GHashTable) seen = index_new();
    FOR_EACH (const Rule, rule, scope->rules)
        FOR_EACH (const char, name, regions ? rule->targets->regions : rule->targets->unit_ids)
            if (rule->include && g_hash_table_add(seen, (char *)name))
                strings_add(names, name);
    return names;
}

GPtrArray *scope_regions(const Scope *scope)
{
    return included_names(scope, true);
}

GPtrArray *scope_unit_ids(const Scope *scope)
{
    return included_names(scope, false);
}
