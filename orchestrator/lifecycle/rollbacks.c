#include "lifecycle/rollbacks.h"

#include "lifecycle/revisions.h"

/* Whether a change of its overrides was recorded, but failed or never ran. */
static bool lags_only_in_overrides(Ledger *ledger, const StackSet *set, const Instance *instance)
{
    return !instance->dormant && has_undeployed_overrides(ledger, set->id, instance);
}

/* The last operation to change only overrides, even if it failed; 0 if there has been none since
 * the latest revision. */
static Id last_change_of_overrides(Ledger *ledger, const StackSet *set)
{
    Id last = ledger->last_override_change(ledger, set->id, set->latest_revision);
    EACH_RECORD (const Instance, instance, ledger, instances, set->id)
        if (instance->changed_by > last && lags_only_in_overrides(ledger, set, instance))
            last = instance->changed_by;
    return last;
}

static RollbackGoal find_goal(Ledger *ledger, const StackSet *set, int named)
{
    if (named)
        return (RollbackGoal){named, .is_named = true};
    if (set->latest_revision != set->promoted_revision)
        return (RollbackGoal){.revision = set->promoted_revision};
    Id undone_id = last_change_of_overrides(ledger, set);
    return (RollbackGoal){undone_id
                              ? set->promoted_revision
                              : ledger->promoted_up_to(ledger, set->id, set->latest_revision - 1),
                          .undone_id = undone_id};
}

bool rollback_choose_goal(Ledger *ledger, const StackSet *set, int named, RollbackGoal *goal,
                          GError **error)
{
    *goal = find_goal(ledger, set, named);
    RevisionState state;
    if (goal->revision == 0)
        return fail(error, ERR_CONFLICT, "the set '%s' has nothing earlier to return to",
                    set->name);
    if (!ledger->revision(ledger, set->id, goal->revision, &state) ||
        state.status == REVISION_PROPOSED)
        return fail(error, ERR_NOT_FOUND,
                    "the set has no revision %d; 'stackfan set revisions %s' lists them",
                    goal->revision, set->name);
    g_autofree char *cycle = revision_find_cycle(ledger, set, goal->revision);
    return !cycle || fail(error, ERR_INVALID,
                          "with revision %d the sets would depend on each other in a cycle: %s",
                          goal->revision, cycle);
}

bool rollback_takes(Ledger *ledger, const StackSet *set, RollbackGoal goal,
                    const Instance *instance, Id *inputs_id)
{
    const Stack *stack = &instance->stack;
    *inputs_id = 0;
    if (stack->deleting)
        return false;
    if (goal.undone_id) {
        *inputs_id = ledger->replaced_by(ledger, stack->id, goal.undone_id);
        if (!*inputs_id && instance->changed_by == goal.undone_id &&
            lags_only_in_overrides(ledger, set, instance))
            *inputs_id = stack->good_inputs_id;
        return *inputs_id != 0;
    }
    if (goal.is_named)
        return true;
    if (stack->good_revision > goal.revision) {
        *inputs_id = ledger->inputs_up_to(ledger, stack->id, goal.revision);
        return true;
    }
    /* An instance whose deployment failed, was cancelled or was targeted gets its last good inputs
       again. */
    *inputs_id = stack->good_inputs_id;
    bool is_whole = instance->status == INSTANCE_COMPLETE && stack->last_attempt_ok;
    return stack->good_inputs_id && !is_whole && !instance->dormant;
}
