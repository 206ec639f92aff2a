#include "service/sets/rules_and_dependencies.h"

#include "lifecycle/revisions.h"
#include "service/access/confinement.h"
#include "service/sets/policy.h"
#include "service/sets/renaming.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "support/bounds.h"
#include "support/list.h"
#include "targeting/rules.h"
#include "targeting/selection.h"
#include "template/variables.h"

/* An OU or account that is gone goes by its id, so that its rule can still be taken out. */
static json_t *resolve_when(const Call *call, const StackSet *set, const json_t *change,
                            GError **error)
{
    const json_t *given = json_field(change, "when");
    const json_t *patch = json_field(change, "vars_patch");
    if (json_array_size(json_field(patch, "unset")) == 0 ||
        json_array_size(json_field(patch, "set")) > 0)
        return set_policy_condition(call, set, given, error);

    const char *unit = json_text(given, "ou");
    g_autoptr(json_t) rest = json_deep_copy(given);
    json_object_del(rest, "account");
    if (unit && !org_unit(call->org, unit))
        json_object_del(rest, "ou");
    json_t *when = condition_resolve(call->org, rest, error);
    json_object_update_missing(when, (json_t *)given);
    if (json_array_size(json_field(when, "tags")) == 0)
        json_object_del(when, "tags");
    return when;
}

static bool patch_rule(Call *call, const StackSet *set, json_t *rules, const json_t *change,
                       const Template *template, GError **error)
{
    g_autoptr(json_t) when = resolve_when(call, set, change, error);
    const json_t *patch = json_field(change, "vars_patch");
    g_autoptr(json_t) given = when ? variables_from_patch(patch, template, error) : NULL;
    if (!given)
        return false;
    if (json_object_size(when) == 0)
        return fail(error, ERR_INVALID, "a rule needs an account, an OU, a tag or a region");
    size_t index = 0;
    while (index < json_array_size(rules) &&
           !json_equal(json_field(json_array_get(rules, index), "when"), when))
        index++;
    const json_t *earlier = json_field(json_array_get(rules, index), "values");
    g_autofree char *label = condition_text(call->org, when);
    JSON_EACH (name, json_field(patch, "unset"))
        if (!json_object_get(earlier, json_string_value(name)))
            return fail(error, ERR_VARIABLE,
                        "no rule for %s sets '%s'; 'stackfan set show' lists the rules", label,
                        json_string_value(name));
    g_autoptr(json_t) values = variables_merge(earlier, json_field(patch, "unset"), given);
    json_array_remove(rules, index);
    if (json_object_size(values) > 0)
        json_array_insert_new(rules, index, json_pack("{sO sO}", "when", when, "values", values));
    return json_array_size(rules) <= MAX_RULES ||
           fail(error, ERR_INVALID, "more than the limit of %d rules", MAX_RULES);
}

static bool same_source(const json_t *a, const json_t *b)
{
    return g_strcmp0(json_text(a, "set"), json_text(b, "set")) == 0 &&
           g_strcmp0(json_text(a, "stack_domain_id"), json_text(b, "stack_domain_id")) == 0 &&
           g_strcmp0(json_text(a, "region"), json_text(b, "region")) == 0;
}

/* Whether the set already takes these outputs from there. */
static bool is_restated(const json_t *base, const json_t *given)
{
    JSON_EACH (dependency, json_field(base, "dependencies")) {
        bool has_all = same_source(dependency, given);
        JSON_EACH_FIELD (variable, output, json_field(given, "outputs"))
            has_all &= json_equal(output, json_field(json_field(dependency, "outputs"), variable));
        if (has_all)
            return true;
    }
    return false;
}

/* The set may be outside the caller's limits, once confinement_check_dependency has passed it. */
static StackSet *find_upstream(Call *call, const char *name)
{
    Limits *limits = g_steal_pointer(&call->limits);
    StackSet *set = call_visible_set(call, name);
    call->limits = limits;
    return set;
}

static bool add_dependency(Call *call, json_t *dependencies, const json_t *given, GError **error)
{
    const char *name = json_text(given, "set");
    const char *account_id = json_text(given, "stack_domain_id");
    const char *region = json_text(given, "region");
    json_t *outputs = json_field(given, "outputs");
    g_autoptr(StackSet) other = find_upstream(call, name);
    if (!other && !json_object_get(call->coming_sets, name)) {
        g_autofree char *hint = renaming_hint(call, name);
        return fail(error, ERR_INVALID, "there is no stack set named '%s' to depend on%s", name,
                    hint);
    }
    /* The template could pass them on. */
    if ((json_object_size(outputs) && !call_check_action(call, "rf:stackSet:listOutputs", error)) ||
        (account_id && !selection_check_account(call->org, SELF_MANAGED, account_id, error)) ||
        (region && !region_check_name(region, error)))
        return false;
    json_t *found = NULL;
    JSON_EACH (dependency, dependencies) {
        JSON_EACH_FIELD (variable, output, outputs)
            json_object_del(json_field(dependency, "outputs"), variable);
        found = same_source(dependency, given) ? dependency : found;
    }
    if (!found) {
        found = json_pack("{ss ss* ss* s{}}", "set", name, "stack_domain_id", account_id, "region",
                          region, "outputs");
        json_array_append_new(dependencies, found);
    }
    json_object_update(json_field(found, "outputs"), outputs);
    return json_array_size(dependencies) <= MAX_DEPENDENCIES ||
           fail(error, ERR_INVALID, "more than the limit of %d dependencies", MAX_DEPENDENCIES);
}

static bool drop_dependency(json_t *dependencies, const char *name, GError **error)
{
    size_t before = json_array_size(dependencies);
    for (size_t i = before; i-- > 0;)
        if (g_str_equal(json_text(json_array_get(dependencies, i), "set"), name))
            json_array_remove(dependencies, i);
    return json_array_size(dependencies) < before ||
           fail(error, ERR_INVALID, "the set does not depend on '%s'", name);
}

static json_t *dependencies_of(Call *call, const StackSet *set, int number)
{
    g_autoptr(Revision) revision = set ? revisions_find(call->store, set->id, number) : NULL;
    return revision ? json_incref(json_field(revision->rules_and_dependencies, "dependencies"))
                    : NULL;
}

/* A manifest checks its own sets' cycles. */
static bool check_no_cycle(Call *call, const StackSet *set, const json_t *dependencies,
                           GError **error)
{
    g_autoptr(GPtrArray) names = strings_new();
    g_autoptr(GPtrArray) coming = strings_new();
    JSON_EACH (dependency, dependencies)
        strings_add_once(names, json_text(dependency, "set"));
    JSON_EACH_FIELD (name, unused, call->coming_sets)
        strings_add(coming, name);
    g_autofree char *cycle = dependencies_find_cycle(call_ledger(call), set, names, coming);
    return !cycle ||
           fail(error, ERR_INVALID, "the sets would depend on each other in a cycle: %s", cycle);
}

static bool check_declared(const Call *call, const json_t *rules_and_dependencies,
                           const Template *template, GError **error)
{
    JSON_EACH (rule, json_field(rules_and_dependencies, "rules")) {
        const char *orphan = variables_first_undeclared(json_field(rule, "values"), template);
        g_autofree char *label =
            orphan ? condition_text(call->org, json_field(rule, "when")) : NULL;
        if (orphan)
            return fail(error, ERR_VARIABLE,
                        "the rule for %s sets '%s', which the new template does not declare; first "
                        "deploy with --when %s --unset-var %s",
                        label, orphan, label, orphan);
    }
    JSON_EACH (dependency, json_field(rules_and_dependencies, "dependencies"))
        JSON_EACH_FIELD (variable, output, json_field(dependency, "outputs"))
            if (variables_is_builtin(variable) || !template_declaration(template, variable)) {
                variables_fail_unknown(variable, template, error);
                g_prefix_error(error, "the dependency on '%s': ", json_text(dependency, "set"));
                return false;
            }
    return true;
}

static bool blame(const json_t *change, GError **error)
{
    if (json_text(change, "origin"))
        g_prefix_error(error, "%s: ", json_text(change, "origin"));
    return false;
}

bool rules_and_dependencies_revise(Call *call, const StackSet *set, const json_t *base,
                                   const json_t *patch, const Template *template,
                                   json_t **rules_and_dependencies, GError **error)
{
    g_autoptr(json_t) revised = base && !json_flag(patch, "replace")
                                    ? json_deep_copy(base)
                                    : json_pack("{s[] s[]}", "rules", "dependencies");
    json_t *rules = json_field(revised, "rules");
    json_t *dependencies = json_field(revised, "dependencies");
    JSON_EACH (change, json_field(patch, "rules"))
        if (!patch_rule(call, set, rules, change, template, error))
            return blame(change, error);
    JSON_EACH (name, json_field(patch, "drop_dependencies"))
        if (!drop_dependency(dependencies, json_string_value(name), error))
            return false;
    JSON_EACH (change, json_field(patch, "dependencies"))
        if (!(is_restated(base, change) ||
              confinement_check_dependency(call, set, change, error)) ||
            !add_dependency(call, dependencies, change, error))
            return blame(change, error);
    if ((json_field(patch, "dependencies") && !check_no_cycle(call, set, dependencies, error)) ||
        !check_declared(call, revised, template, error))
        return false;
    *rules_and_dependencies =
        json_array_size(rules) + json_array_size(dependencies) ? g_steal_pointer(&revised) : NULL;
    return true;
}

bool dependencies_check_return(Call *call, const StackSet *set, const Revision *earlier,
                               GError **error)
{
    if (!limits_bind(call->limits))
        return true;
    g_autoptr(Revision) latest = revisions_find(call->store, set->id, set->latest_revision);
    JSON_EACH (dependency, json_field(earlier->rules_and_dependencies, "dependencies"))
        if (!is_restated(latest ? latest->rules_and_dependencies : NULL, dependency) &&
            !confinement_check_dependency(call, set, dependency, error)) {
            g_prefix_error(error, "revision %d: ", earlier->number);
            return false;
        }
    return true;
}

bool conditions_check_tags_known(const Call *call, const json_t *conditional, GError **error)
{
    return !conditions_use_tags(conditional) || org_check_tags_known(call->org, error);
}

bool dependencies_check_no_dependents(Call *call, const StackSet *set, GError **error)
{
    g_autoptr(GPtrArray) sets =
        sets_list(call->store, set->owner_id, false, (ListFilter){0}, PAGE_ALL);
    FOR_EACH (const StackSet, other, sets) {
        g_autoptr(json_t) dependencies = dependencies_of(call, other, other->latest_revision);
        JSON_EACH (dependency, dependencies)
            if (g_str_equal(json_text(dependency, "set"), set->name))
                return fail(
                    error, ERR_BUSY,
                    "the set '%s' depends on this one; first deploy that with --drop-dependency %s",
                    other->name, set->name);
    }
    return true;
}
