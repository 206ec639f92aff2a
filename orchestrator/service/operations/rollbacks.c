#include "service/operations/rollbacks.h"

#include "lifecycle/rollbacks.h"
#include "service/operations/operations.h"
#include "service/operations/resolved_targets.h"
#include "service/sets/rules_and_dependencies.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "support/list.h"
#include "support/text.h"
#include "template/variables.h"

/* Where one instance goes: to stored inputs, or to new ones. */
typedef struct {
    const Selected *item;
    Id inputs_id;
    Inputs *inputs;
} Way;

static void way_free(Way *way)
{
    g_clear_pointer(&way->inputs, inputs_free);
    g_free(way);
}

static bool make_inputs(Proposal *proposal, const Draft *draft, Way *way, GError **error)
{
    const Selected *item = way->item;
    const char *orphan = variables_first_undeclared(item->instance->overrides, draft->template);
    if (orphan)
        return fail(error, ERR_VARIABLE,
                    "the instance in account %s, region %s overrides '%s', which revision %d does "
                    "not declare; 'stackfan instances update --use-set-var' removes the override",
                    item->place.account_id, item->place.region, orphan, draft->revision->number);
    if (!wiring_check_tags_known(proposal->call, json_field(draft->revision->wiring, "rules"),
                                 error))
        return false;
    way->inputs =
        selected_inputs(proposal->call, proposal->set, draft, item, item->instance->overrides);
    return true;
}

static GPtrArray *find_ways(Proposal *proposal, Aim *aim, const Draft *draft, RollbackGoal goal,
                            GError **error)
{
    g_autoptr(GPtrArray) ways = list_new(way_free);
    FOR_EACH (Selected, item, aim->selection->selected) {
        Way way = {.item = item};
        if (!rollback_takes(call_ledger(proposal->call), proposal->set, goal, item->instance,
                            &way.inputs_id))
            continue;
        if (way.inputs_id ? !proposal_prepare(proposal, way.inputs_id, error)
                          : !make_inputs(proposal, draft, &way, error))
            return NULL;
        g_ptr_array_add(ways, g_memdup2(&way, sizeof way));
        if (!proposal_add_task(proposal, item->place, error))
            return NULL;
    }
    return g_steal_pointer(&ways);
}

json_t *rollback_service_start(Call *call, const json_t *args, GError **error)
{
    RollbackGoal goal;
    g_autoptr(StackSet) set = call_find_set_to_change(call, args, error);
    /* What is still running would change where each instance is to go back from. */
    if (!set || !operation_check_idle(call, set, ERR_CONFLICT, error))
        return NULL;
    g_autoptr(Proposal) proposal = proposal_new(call, set, (Intent){.kind = KIND_ROLLBACK}, error);
    g_autoptr(Aim) aim = proposal ? aim_resolve(call, set, ACTION_DEPLOY, NULL, error) : NULL;
    g_autoptr(Draft) draft =
        aim && rollback_choose_goal(call_ledger(call), set, (int)json_int(args, "revision"), &goal,
                                    error)
            ? draft_at(call, set, goal.revision, error)
            : NULL;
    if (!draft || !draft_check_runnable(call, set, draft, error))
        return NULL;
    g_autoptr(json_t) targets = targets_to_json(aim->selection->targets);
    g_autoptr(GPtrArray) ways = proposal_aim(proposal, targets, set->preferences, args, error)
                                    ? find_ways(proposal, aim, draft, goal, error)
                                    : NULL;
    if (!ways || (json_field(args, "waves") && !proposal_stage(proposal, args, error)))
        return NULL;
    Operation *operation = proposal->operation;
    operation->rollback_on_failure = false;
    operation->revision = goal.revision;
    operation->proposed_revision = goal.revision == set->latest_revision ? 0 : goal.revision;
    operation->skip_unchanged = true;
    operation->force = json_flag(args, "force");
    proposal_depend(proposal, draft->revision);
    if (goal.undone_id)
        proposal_notice(proposal, "This undoes the last change of overrides, on %u instance%s.",
                        ways->len, text_plural(ways->len));
    else if (goal.revision == set->latest_revision)
        proposal_notice(proposal, "The set stays on revision %d, and its instances get that.",
                        goal.revision);
    else
        proposal_notice(proposal, "This takes the set from revision %d to revision %d.",
                        set->latest_revision, goal.revision);
    proposal_write(proposal);
    FOR_EACH (const Way, way, ways)
        selected_add_task(proposal, way->item,
                          way->inputs_id
                              ? way->inputs_id
                              : selected_save_inputs(proposal, draft, way->item, way->inputs));
    return proposal_commit(proposal, error);
}
