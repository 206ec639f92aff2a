#include "service/operations/deployment_plan.h"

#include "service/operations/place_overrides.h"
#include "service/sets/rules_and_dependencies.h"
#include "store/instances.h"
#include "store/sqlite/damage.h"
#include "store/tasks.h"
#include "support/list.h"
#include "targeting/rules.h"
#include "template/variables.h"

static void planned_free(Planned *planned)
{
    json_decref(planned->overrides);
    g_free(planned);
}

Deployment deployment_new(const json_t *patch, bool revises)
{
    return (Deployment){.patch = patch, .revises = revises, .planned = list_new(planned_free)};
}

void deployment_clear(Deployment *deployment)
{
    g_ptr_array_unref(deployment->planned);
    json_decref(deployment->overrides);
    g_clear_pointer(&deployment->draft, draft_free);
    g_clear_pointer(&deployment->resolved, resolved_targets_free);
    g_clear_pointer(&deployment->proposal, proposal_free);
}

static bool creates(const Deployment *deployment)
{
    return operation_traits(deployment->proposal->operation)->creates;
}

/* An instance that is created again after a queued deletion starts afresh. */
static json_t *present_overrides(const Deployment *deployment, const Selected *item)
{
    const StackSet *set = deployment->proposal->set;
    Store *store = deployment->proposal->call->store;
    if (!item->instance)
        return selected_kept_overrides(deployment->proposal->call, set, item);
    g_autoptr(Task) deletion =
        set->busy && creates(deployment)
            ? tasks_last_pending(store, set->id, item->place, ACTION_BIT(ACTION_DELETE))
            : NULL;
    g_autoptr(Task) creation =
        deletion ? tasks_last_pending(store, set->id, item->place, ACTION_BIT(ACTION_CREATE))
                 : NULL;
    bool doomed = deletion && (!creation || creation->operation_id < deletion->operation_id);
    return doomed ? NULL : json_incref(item->instance->overrides);
}

static const Selected *first_overriding(const Deployment *deployment, const char *name)
{
    FOR_EACH (const Selected, item, deployment->resolved->selection->selected)
        if (item->instance && json_object_get(item->instance->overrides, name))
            return item;
    return NULL;
}

static bool fail_overridden(const Deployment *deployment, const Selected *item, const char *name,
                            const char *problem, GError **error)
{
    return fail(
        error, ERR_VARIABLE,
        "the instance in account %s, region %s overrides '%s', which %s; remove the override "
        "first: stackfan instances update %s --account %s --region %s --use-set-var %s",
        item->place.account_id, item->place.region, name, problem, deployment->proposal->set->name,
        item->place.account_id, item->place.region, name);
}

static bool check_dropped_names(const Deployment *deployment, GError **error)
{
    FOR_EACH (const char, name, deployment->draft->dropped) {
        const Selected *item = first_overriding(deployment, name);
        if (item)
            return fail_overridden(deployment, item, name, "this deployment drops from the set",
                                   error);
    }
    return true;
}

static bool check_unset_names(const Deployment *deployment, const json_t *patch, GError **error)
{
    const Template *template = deployment->draft->template;
    JSON_EACH (entry, json_field(patch, "unset")) {
        const char *name = json_string_value(entry);
        if (!template_declaration(template, name) && !first_overriding(deployment, name))
            return variables_fail_unknown(name, template, error);
    }
    return true;
}

/* RFS's var_overrides must name each of the set's variables exactly once, and no other. */
static bool check_names_each_once(const json_t *recorded, const json_t *changes,
                                  const json_t *unset, GError **error)
{
    g_autoptr(json_t) named = json_copy((json_t *)changes);
    JSON_EACH (name, unset) {
        if (json_object_get(named, json_string_value(name)))
            return fail(error, ERR_VARIABLE, "var_overrides names '%s' twice",
                        json_string_value(name));
        json_object_set(named, json_string_value(name), name);
    }
    JSON_EACH_FIELD (name, value, named)
        if (!json_object_get(recorded, name))
            return fail(error, ERR_VARIABLE,
                        "var_overrides names '%s', for which the set has no value", name);
    JSON_EACH_FIELD (name, value, recorded)
        if (!json_object_get(named, name))
            return fail(
                error, ERR_VARIABLE,
                "var_overrides must name '%s', in vars_body, vars_uri or use_stack_set_vars", name);
    return true;
}

/* Only a request that is plainly meant for it may take the place of overrides that nobody can read.
 */
static void give_up_damaged_overrides(const Deployment *deployment, bool replace)
{
    const GPtrArray *selected = deployment->resolved->selection->selected;
    if (!replace && (deployment->proposal->operation->kind != KIND_UPDATE || selected->len != 1))
        return;
    FOR_EACH (Instance, instance, deployment->resolved->instances)
        g_clear_pointer(&instance->damage, g_free);
}

bool deployment_plan(Deployment *deployment, GError **error)
{
    const Proposal *proposal = deployment->proposal;
    const json_t *rules = json_field(deployment->draft->revision->rules_and_dependencies, "rules");
    if (!conditions_check_tags_known(proposal->call, rules, error))
        return false;
    const json_t *patch = deployment->revises ? NULL : deployment->patch;
    g_autoptr(json_t) changes = variables_from_patch(patch, deployment->draft->template, error);
    bool replace = json_flag(patch, "replace");
    if (!changes || (!deployment->overrides && !check_dropped_names(deployment, error)) ||
        !check_unset_names(deployment, patch, error) ||
        (replace && !check_names_each_once(deployment->draft->revision->variables, changes,
                                           json_field(patch, "unset"), error)))
        return false;
    give_up_damaged_overrides(deployment, replace || deployment->overrides);
    json_t *previous = NULL;
    FOR_EACH (const Selected, item, deployment->resolved->selection->selected) {
        Planned *planned = g_new(Planned, 1);
        planned->item = item;
        g_autoptr(json_t) present = deployment->overrides
                                        ? place_overrides_at(deployment->overrides, item->place)
                                    : replace ? NULL
                                              : present_overrides(deployment, item);
        g_autoptr(json_t) overrides = variables_merge(present, json_field(patch, "unset"), changes);
        /* Most are alike, and a fleet's worth of copies is tens of megabytes. */
        planned->overrides = previous =
            json_incref(json_equal(overrides, previous) ? previous : overrides);
        g_ptr_array_add(deployment->planned, planned);
    }
    return true;
}

Inputs *deployment_inputs(const Deployment *deployment, const Planned *planned)
{
    return selected_inputs(deployment->proposal->call, deployment->proposal->set, deployment->draft,
                           planned->item, planned->overrides);
}

static bool has_worked(const Deployment *deployment, const Planned *planned)
{
    const Proposal *proposal = deployment->proposal;
    OVERLOOK_DAMAGE(proposal->call->store);
    g_autoptr(Instance) instance =
        planned->item->instance
            ? instances_find_briefly(proposal->call->store, proposal->set->id, planned->item->place)
            : NULL;
    g_autoptr(Inputs) inputs = instance ? deployment_inputs(deployment, planned) : NULL;
    return inputs && g_strcmp0(inputs->hash, instance->stack.good_own_hash) == 0;
}

static bool check_instance_values(const Deployment *deployment, const Planned *planned,
                                  const json_t *rule_values, GError **error)
{
    const Draft *draft = deployment->draft;
    const char *orphan = variables_first_undeclared(planned->overrides, draft->template);
    if (orphan)
        return fail_overridden(deployment, planned->item, orphan, "the template does not declare",
                               error);
    g_autoptr(json_t) values = variables_merge(draft->revision->variables, NULL, rule_values);
    json_object_update(values, planned->overrides);
    if (draft_check_complete(draft, values, error) &&
        draft_check_values(deployment->proposal->call, deployment->proposal->set, draft, values,
                           deployment->patch, error))
        return true;
    const Selected *item = planned->item;
    const json_t *own = deployment->overrides ? planned->overrides
                        : item->instance      ? item->instance->overrides
                                              : NULL;
    const char *origin = place_overrides_origin(deployment->overrides, item->place);
    if (json_object_size(own) > 0)
        g_prefix_error(error, "with the overrides of account %s in %s, ", item->place.account_id,
                       item->place.region);
    if (origin)
        g_prefix_error(error, "%s: ", origin);
    return false;
}

/* Once for each distinct set of rule values and overrides, and not at all for inputs that have
 * already worked. */
bool deployment_check_values(const Deployment *deployment, GError **error)
{
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *rules = json_field(deployment->draft->revision->rules_and_dependencies, "rules");
    FOR_EACH (const Planned, planned, deployment->planned) {
        const Selected *item = planned->item;
        if ((item->instance && item->instance->damage) ||
            (!item->account && !operation_traits(deployment->proposal->operation)->overrides))
            continue;
        g_autoptr(json_t) rule_values =
            item->account ? rules_values(rules, item->account, item->place.region) : NULL;
        g_autoptr(json_t) own = variables_merge(rule_values, NULL, planned->overrides);
        g_autofree char *key = json_encode(own, JSON_COMPACT | JSON_SORT_KEYS);
        if (g_hash_table_contains(checked, key) || has_worked(deployment, planned))
            continue;
        g_hash_table_add(checked, g_steal_pointer(&key));
        if (!check_instance_values(deployment, planned, rule_values, error))
            return false;
    }
    return !draft_is_new(deployment->draft) ||
           draft_check_own_values(deployment->proposal->call, deployment->proposal->set,
                                  deployment->draft, deployment->patch,
                                  g_hash_table_contains(checked, "{}"), error);
}
