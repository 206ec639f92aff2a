#include "lifecycle/skips.h"

bool skip_as_superseded(const Operation *operation, const Task *task, const Instance *instance)
{
    return (operation->retry_of || operation_traits(operation)->follows_up) &&
           instance->changed_by > task->as_of;
}

const char *skip_cause(const Operation *operation, const Task *task, const Instance *instance,
                       const char *inactivity)
{
    const KindTraits *does = operation_traits(operation);
    if (!instance)
        return operation_only_reads(operation) && does->creates && !operation->repeats
                   ? inactivity
                   : CAUSE_DELETED;
    const Stack *stack = &instance->stack;
    if (operation_mode(operation) == OPERATION_CHECKS_DRIFT && instance->status == INSTANCE_RUNNING)
        return CAUSE_BUSY;
    if (skip_as_superseded(operation, task, instance))
        return CAUSE_SUPERSEDED;
    /* Forgetting an instance runs nothing, so nothing can stand in its way. */
    if (does->forgets)
        return NULL;
    if (instance->status == INSTANCE_INOPERABLE && (!operation->force || inactivity))
        return CAUSE_INOPERABLE;
    if (stack->adopted && (does->follows_org || does->follows_up) && !inactivity)
        return CAUSE_ADOPTED;
    if (does->removes)
        return stack->resource_count == 0 ? NULL : inactivity;
    if (stack->deleting && !does->creates && !operation->force)
        return CAUSE_DELETING;
    /* A review plans every place as a creation, but its manifest only deploys to those that exist.
     */
    if (stack->deleting && instance->id && operation_plans_for_review(operation))
        return CAUSE_DELETING;
    /* Only a person's deployment can be meant for the addresses that the state has now. */
    bool brings_known_template =
        does->inputs == INPUTS_LAST_GOOD || does->restores || does->follows_org;
    if (stack->hand_edit == HAND_EDIT_RESHAPED && brings_known_template && !inactivity &&
        !operation->force && operation_mode(operation) != OPERATION_CHECKS_DRIFT)
        return CAUSE_RESHAPED;
    if (inactivity || does->inputs != INPUTS_LAST_GOOD)
        return inactivity;
    return !stack->good_inputs_id ? CAUSE_UNDEPLOYED : stack->reshaped ? CAUSE_RESHAPED : NULL;
}

bool skip_for_move(const Operation *operation, const Task *task, unsigned coverage)
{
    const KindTraits *does = operation_traits(operation);
    unsigned lost = task->coverage & ~coverage;
    if (does->removes)
        return (lost & COVERED_BY_TARGETS) || (coverage & ~task->coverage & COVERED_BY_SCOPE);
    /* The scope does not have a creation's targets until that is accepted. */
    if (does->creates && !does->follows_org && !operation->accepted)
        lost &= COVERED_BY_TARGETS;
    return does->advances && lost;
}

bool skip_as_reshaped(const GPtrArray *templates)
{
    const HistoryStep *wanted = templates->len ? templates->pdata[0] : NULL;
    bool reshaped = false;
    bool is_older = false;
    for (guint i = 1; i < templates->len; i++) {
        const HistoryStep *step = templates->pdata[i];
        reshaped |= step->reshaped;
        if (g_str_equal(step->template_digest, wanted->template_digest))
            return reshaped;
        /* It never had that template, but has had one from before it, and some from after. */
        if (is_older && step->revision <= wanted->revision)
            return reshaped;
        is_older |= step->revision > wanted->revision;
    }
    return is_older && reshaped;
}

const char *skip_reason(const char *cause)
{
    static const char *const reasons[][2] = {
        {CAUSE_SUSPENDED, "The account is suspended."},
        {CAUSE_MISSING, "The account is missing from the directory. If it has left, 'stackfan org "
                        "sync --yes' accepts that."},
        {CAUSE_DEPARTED, "The account has left the organization."},
        {CAUSE_INOPERABLE, "The instance is INOPERABLE: an earlier job's outcome is unknown."},
        {CAUSE_SUPERSEDED, "Superseded: a later operation has changed the instance."},
        {CAUSE_DELETED, "The instance has been deleted."},
        {CAUSE_UNDEPLOYED, "It has had no successful deployment."},
        {CAUSE_BUSY, "Not checked: it was being deployed."},
        {CAUSE_RESHAPED, "Resources have been moved, forgotten or imported since those inputs, "
                         "whose template would destroy or duplicate them."},
        {CAUSE_DELETING, "Its deletion has not finished. 'stackfan instances delete' finishes it, "
                         "and 'stackfan instances create' deploys it again."},
        {CAUSE_ADOPTED, "Its state was pushed, so automation leaves it alone until a preview "
                        "finds no changes, or until it has been deployed."},
        {CAUSE_STAGED, "It waits for a change that has not passed its waves."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (g_str_equal(cause, reasons[i][0]))
            return reasons[i][1];
    return "It was marked to be skipped.";
}
