#include "service/operations/rollbacks.h"

#include "lifecycle/rollbacks.h"
#include "service/access/audit_changes.h"
#include "service/operations/operations.h"
#include "service/operations/resolved_targets.h"
#include "service/operations/version_notices.h"
#include "service/sets/provider_checks.h"
#include "service/sets/rules_and_dependencies.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "support/text.h"
#include "template/variables.h"

/* Where one instance goes. */
typedef struct {
    const Selected *item;
    Id inputs_id; /* 0 if it gets new inputs */
} Destination;

static bool check_new_inputs(Proposal *proposal, const Draft *draft, const Selected *item,
                             GError **error)
{
    const char *orphan = variables_first_undeclared(item->instance->overrides, draft->template);
    if (orphan)
        return fail(error, ERR_VARIABLE,
                    "the instance in account %s, region %s overrides '%s', which revision %d does "
                    "not declare; 'stackfan instances update --use-set-var' removes the override",
                    item->place.account_id, item->place.region, orphan, draft->revision->number);
    return provider_check_region(proposal->call, draft->template, item->place.region, error) &&
           conditions_check_tags_known(
               proposal->call, json_field(draft->revision->rules_and_dependencies, "rules"), error);
}

static GPtrArray *find_destinations(Proposal *proposal, ResolvedTargets *resolved,
                                    const Draft *draft, RollbackGoal goal, GError **error)
{
    g_autoptr(GPtrArray) destinations = list_new(g_free);
    FOR_EACH (Selected, item, resolved->selection->selected) {
        Destination destination = {.item = item};
        g_autoptr(Instance) read = NULL;
        const Instance *instance = selected_own_instance(proposal, item, &read);
        if (!instance || !rollback_takes(call_ledger(proposal->call), proposal->set, goal, instance,
                                         &destination.inputs_id))
            continue;
        if (destination.inputs_id ? !proposal_prepare(proposal, destination.inputs_id, error)
                                  : !check_new_inputs(proposal, draft, item, error))
            return NULL;
        g_ptr_array_add(destinations, g_memdup2(&destination, sizeof destination));
        if (!proposal_add_task(proposal, item->place, error))
            return NULL;
    }
    return g_steal_pointer(&destinations);
}

static void audit_rollback(const Proposal *proposal, const Draft *draft,
                           const GPtrArray *destinations)
{
    Call *call = proposal->call;
    audit_revision(call, proposal->set, draft);
    /* Only the present template can tell which of the present overrides are secrets. */
    g_autoptr(Draft) latest = draft_latest_if_sound(call, proposal->set);
    if (!latest)
        return;
    /* The engine fails just the tasks that need what is damaged. */
    OVERLOOK_DAMAGE(call->store);
    OverrideChanges overrides = {.old_template = latest->template, .new_template = draft->template};
    FOR_EACH (const Destination, destination, destinations) {
        const Selected *item = destination->item;
        g_autoptr(Inputs) inputs =
            destination->inputs_id ? inputs_get(call->store, destination->inputs_id) : NULL;
        if (inputs)
            override_changes_add(&overrides, item->place, item->instance->overrides,
                                 inputs->overrides);
    }
    audit_overrides(call, &overrides);
}

/* An instance that returns to earlier inputs of its own may get another revision than the set. */
static void note_versions(Proposal *proposal, const Draft *draft, const GPtrArray *destinations)
{
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    FOR_EACH (const Destination, destination, destinations)
        if (!destination->inputs_id ||
            inputs_mark(proposal->call->store, destination->inputs_id).revision ==
                draft->revision->number)
            g_ptr_array_add(selected, (void *)destination->item);
    version_notices_add(proposal, draft, selected);
}

static void note_adopted(Proposal *proposal, const GPtrArray *destinations)
{
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    FOR_EACH (const Destination, destination, destinations)
        g_ptr_array_add(selected, (void *)destination->item);
    selected_note_adopted(proposal, selected);
}

json_t *rollback_service_start(Call *call, const RollbackRequest *request, GError **error)
{
    RollbackGoal goal;
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->set, error);
    /* What is still running would change where each instance is to go back from. */
    if (!set || !operation_check_idle(call, set, ERR_CONFLICT, error))
        return NULL;
    g_autoptr(Proposal) proposal = proposal_new(call, set, (Intent){.kind = KIND_ROLLBACK}, error);
    g_autoptr(ResolvedTargets) resolved =
        proposal ? resolved_targets_find(call, set, ACTION_DEPLOY, &(TargetOptions){0},
                                         DETAIL_SHARED, error)
                 : NULL;
    g_autoptr(Draft) draft =
        resolved && rollback_choose_goal(call_ledger(call), set, request->revision, &goal, error)
            ? draft_at(call, set, goal.revision, error)
            : NULL;
    if (!draft || !dependencies_check_return(call, set, draft->revision, error) ||
        !draft_check_runnable(call, set, draft, error))
        return NULL;
    g_autoptr(json_t) targets = targets_to_json(resolved->selection->targets);
    g_autoptr(GPtrArray) destinations =
        proposal_set_targets(proposal, targets, set->preferences, request->rollout.preferences,
                             error)
            ? find_destinations(proposal, resolved, draft, goal, error)
            : NULL;
    if (!destinations ||
        (request->rollout.waves && !proposal_stage(proposal, &request->rollout, error)))
        return NULL;
    Operation *operation = proposal->operation;
    operation->rollback_on_failure = false;
    operation->revision = goal.revision;
    operation->proposed_revision = goal.revision == set->latest_revision ? 0 : goal.revision;
    operation->skip_unchanged = true;
    operation->force = request->force;
    proposal_depend(proposal, draft->revision);
    if (goal.undone_id)
        proposal_notice(proposal, "This undoes the last change of overrides, on %u instance%s.",
                        destinations->len, text_plural(destinations->len));
    else if (goal.revision == set->latest_revision)
        proposal_notice(proposal, "The set stays on revision %d, and its instances get that.",
                        goal.revision);
    else
        proposal_notice(proposal, "This takes the set from revision %d to revision %d.",
                        set->latest_revision, goal.revision);
    note_versions(proposal, draft, destinations);
    note_adopted(proposal, destinations);
    audit_rollback(proposal, draft, destinations);
    proposal_write(proposal);
    FOR_EACH (const Destination, destination, destinations) {
        const Selected *item = destination->item;
        g_autoptr(Inputs) inputs =
            destination->inputs_id
                ? NULL
                : selected_inputs(call, set, draft, item, item->instance->overrides);
        selected_add_task(proposal, item,
                          destination->inputs_id
                              ? destination->inputs_id
                              : selected_save_inputs(proposal, draft, item, inputs));
    }
    return proposal_commit(proposal, error);
}
