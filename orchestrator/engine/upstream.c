#include "engine/upstream.h"

#include "engine/ledger/ledger.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/sets.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/text.h"
#include "template/hcl_value.h"
#include "workers/executor.h"

#include <string.h>

/* The stored outputs are masked, so a secret comes from the state. NULL if it is not there. */
static json_t *read_output(Store *store, Id stack_id, const json_t *outputs, const char *name)
{
    const json_t *value = json_object_get(outputs, name);
    bool sensitive = g_strcmp0(json_string_value(value), TEXT_MASK) == 0;
    g_autofree char *text = sensitive ? stacks_state(store, stack_id) : NULL;
    g_autoptr(json_t) state = text ? json_parse(text, strlen(text), JSON_ALLOW_NUL) : NULL;
    if (sensitive)
        value = json_object_get(json_field(json_field(state, "outputs"), name), "value");
    g_autofree char *source = value ? hcl_render(value) : NULL;
    return source ? json_pack("{ss sb}", "value", source, "sensitive", sensitive) : NULL;
}

Place upstream_place(const json_t *dependency, Place own)
{
    return (Place){json_text_or(dependency, "stack_domain_id", own.account_id),
                   json_text_or(dependency, "region", own.region)};
}

/* Returns what it waits for, or NULL. */
static char *add_values(Store *store, const StackSet *set, const json_t *dependency, Place own,
                        bool must_be_ready, json_t *values)
{
    const char *name = json_text(dependency, "set");
    Place place = upstream_place(dependency, own);
    g_autoptr(StackSet) other = sets_find(store, set->owner_id, name);
    g_autoptr(Instance) instance = other ? instances_find_briefly(store, other->id, place) : NULL;
    /* A running redeploy of the same inputs will not change the outputs, so there is no need to
     * wait for it. */
    bool is_redeploying = instance && instance->status == INSTANCE_RUNNING &&
                          instance->stack.good_inputs_id && !instance->stack.deleting &&
                          instance->stack.attempted_inputs_id == instance->stack.good_inputs_id &&
                          !instance->unsettled;
    if (!instance || (must_be_ready && !instance->stack.last_attempt_ok && !is_redeploying))
        return g_strdup_printf("It waits for the set '%s', which %s in account %s, region %s.",
                               name,
                               instance && instance->stack.attempted_inputs_id
                                   ? "has not finished a successful deployment"
                                   : "is not deployed",
                               place.account_id, place.region);
    g_autoptr(json_t) outputs = stacks_outputs(store, instance->stack.id);
    JSON_EACH_FIELD (variable, output, json_field(dependency, "outputs"))
        if (json_object_set_new(
                values, variable,
                read_output(store, instance->stack.id, outputs, json_string_value(output))) != 0)
            return g_strdup_printf("It waits for the set '%s', which has no readable output '%s' "
                                   "in account %s, region %s.",
                                   name, json_string_value(output), place.account_id, place.region);
    return NULL;
}

json_t *upstream_values(Store *store, const StackSet *set, const Revision *revision, Place place,
                        char **reason)
{
    g_autoptr(json_t) values = json_object();
    JSON_EACH (dependency, json_field(revision->rules_and_dependencies, "dependencies")) {
        *reason = add_values(store, set, dependency, place, true, values);
        if (*reason)
            return NULL;
    }
    return g_steal_pointer(&values);
}

/* Returns the review's task in the other set, or NULL if the review leaves that place alone. */
static Task *find_planned(Store *store, const StackSet *set, const char *review, const char *name,
                          Place place, bool *is_removed)
{
    g_autoptr(StackSet) other = sets_find(store, set->owner_id, name);
    g_autoptr(GPtrArray) previews =
        operations_reviewing(store, review, other ? other->id : 0, name);
    FOR_EACH (const Operation, preview, previews) {
        g_autoptr(Task) task = tasks_find(store, preview->id, place);
        *is_removed = task && operation_traits(preview)->removes;
        if (task && task->status != TASK_UNCHANGED)
            return g_steal_pointer(&task);
    }
    return NULL;
}

/* A remote stack's plan leaves the outputs out. */
static bool plans_outputs(const StoreLedger *ledger, const Task *planned)
{
    g_autoptr(Operation) preview = operations_get_by_id(ledger->store, planned->operation_id);
    const json_t *settings = json_field(preview ? preview->proposal : NULL, "set");
    const Executor *executor =
        executor_find(ledger->settings->executors, json_text_or(settings, "executor", ""));
    return executor && !executor->keeps_state_elsewhere;
}

/* Returns the first of the outputs that the task's plan changes, or may change; or else NULL. */
static const char *first_unsettled(const StoreLedger *ledger, const Task *planned,
                                   const json_t *outputs)
{
    bool is_known = planned->status == TASK_COMPLETE && plans_outputs(ledger, planned);
    g_autoptr(json_t) changes = plans_changes(ledger->store, planned->id);
    g_autoptr(json_t) by_address = json_group_by(changes, "address");
    JSON_EACH_FIELD (variable, output, outputs) {
        g_autofree char *address = g_strconcat("output.", json_string_value(output), NULL);
        const json_t *change = json_array_get(json_field(by_address, address), 0);
        if (!is_known || change)
            return json_string_value(output);
    }
    return NULL;
}

static void add_review_values(const StoreLedger *ledger, const StackSet *set, const char *review,
                              const json_t *dependency, Place own, json_t *values,
                              FreshInputs *fresh)
{
    const char *name = json_text(dependency, "set");
    const json_t *outputs = json_field(dependency, "outputs");
    Place place = upstream_place(dependency, own);
    bool is_removed = false;
    g_autoptr(Task) planned = find_planned(ledger->store, set, review, name, place, &is_removed);
    const char *unsettled = planned ? first_unsettled(ledger, planned, outputs) : NULL;
    if (is_removed) {
        fresh->obstacle = g_strdup_printf(
            "It depends on the set '%s', which the manifest removes from account %s, region %s.",
            name, place.account_id, place.region);
    } else if (unsettled) {
        fresh->is_deferred = true;
        fresh->obstacle = g_strdup_printf(
            "It waits for the output '%s' of the set '%s', whose value does not exist until that "
            "set has been deployed.",
            unsettled, name);
    } else if (!planned || json_object_size(outputs) > 0) {
        fresh->obstacle = add_values(ledger->store, set, dependency, own, !planned, values);
    }
}

json_t *upstream_values_for_review(const StoreLedger *ledger, const StackSet *set,
                                   const Revision *revision, const Task *task, FreshInputs *fresh)
{
    const json_t *dependencies = json_field(revision->rules_and_dependencies, "dependencies");
    g_autoptr(Operation) preview = json_array_size(dependencies)
                                       ? operations_get_by_id(ledger->store, task->operation_id)
                                       : NULL;
    g_autoptr(json_t) values = json_object();
    const char *review = preview ? preview->review : NULL;
    JSON_EACH (dependency, dependencies) {
        add_review_values(ledger, set, review, dependency, PLACE_OF(task), values, fresh);
        if (fresh->obstacle)
            return NULL;
    }
    return g_steal_pointer(&values);
}

json_t *upstream_last_values(Store *store, const StackSet *set, const Revision *revision,
                             Place place)
{
    json_t *values = json_object();
    JSON_EACH (dependency, json_field(revision->rules_and_dependencies, "dependencies"))
        if (json_object_size(json_field(dependency, "outputs")) > 0)
            g_free(add_values(store, set, dependency, place, false, values));
    return values;
}

void upstream_complete(Inputs *inputs, json_t *values, const Vault *vault)
{
    inputs->upstream_values = values;
    if (json_object_size(values) == 0)
        return;
    g_autofree char *encoded = json_encode(values, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *text = g_strconcat(inputs->hash, encoded, NULL);
    inputs->own_hash = inputs->hash;
    inputs->hash = vault_hash(vault, text);
}
