#include "lifecycle/adoption.h"

#include "lifecycle/catch_up.h"
#include "lifecycle/findings.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/promotion.h"
#include "lifecycle/revisions.h"
#include "support/text.h"

#define SETTLED "It was adopted, and now counts as deployed."
#define NOT_YET "It does not count as deployed yet, since "

void adoption_begin(Instance *instance, bool same_lineage)
{
    Stack *stack = &instance->stack;
    /* Rolling back to earlier inputs could destroy what this state adopts. */
    stack->good_inputs_id = stack->attempted_inputs_id = 0;
    stack->state_inputs_id = same_lineage ? stack->state_inputs_id : 0;
    stack->last_attempt_ok = stack->deleting = false;
    stack->adopted = true;
    stack->hand_edit = HAND_EDIT_NONE;
    instance->catch_up_id = 0;
    instance->status = INSTANCE_CANCELLED;
    instance->dormant = instance->region_disabled = false;
    instance->unsettled = true;
    instance->failed_operation_id = 0;
    string_replace(&instance->status_message,
                   "A state was pushed, and no preview has yet found it without changes.");
}

void adoption_revise(Ledger *ledger, StackSet *set, int revision)
{
    revision_make_first(ledger, set, revision);
    EACH_RECORD (Instance, instance, ledger, instances, set->id) {
        if (instance->stack.adopted)
            continue;
        adoption_begin(instance, false);
        ledger->save_stack(ledger, &instance->stack);
        ledger->save_instance(ledger, instance);
    }
}

/* Whether an unfinished rollout has work at the place, or may still withdraw the revision. */
static bool is_contested(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(GPtrArray) others = ledger->unfinished(ledger, run->set->id);
    FOR_EACH (const Operation, other, others) {
        if (operation_only_reads(other))
            continue;
        g_autoptr(Task) theirs = ledger->task_at(ledger, other->id, PLACE_OF(task));
        if ((theirs && !task_is_finished(theirs->status)) ||
            (other->accepted && other->proposed_revision))
            return true;
    }
    return false;
}

static bool has_inputs_of_today(const Run *run, const Task *task, const Instance *instance)
{
    Ledger *ledger = run->ledger;
    if (ledger->inactivity(ledger, task->account_id) ||
        ledger->inputs(ledger, task->inputs_id).revision != run->set->latest_revision ||
        ledger->overrides_differ(ledger, run->set->id, instance, task->inputs_id))
        return false;
    FreshInputs today = ledger->fresh_inputs(ledger, run->set, task, INPUTS_OF_TODAY);
    g_autofree char *obstacle = today.obstacle;
    return !obstacle && today.id == task->inputs_id;
}

static const char *find_objection(Run *run, const Task *task, const Instance *instance)
{
    const Stack *stack = &instance->stack;
    if (findings_were_disturbed(run, task))
        return NOT_YET "its state has changed meanwhile. Preview it again.";
    if (is_contested(run, task))
        return NOT_YET "a rollout is under way. Preview it again afterwards.";
    /* The state may lack what that job did. */
    if (stack->attempted_inputs_id || stack->deleting || instance->failed_operation_id)
        return NOT_YET "a job has been tried on it since the push. Deploy it.";
    run_reload_set(run);
    return has_inputs_of_today(run, task, instance) ? NULL
                                                    : NOT_YET
               "the set would now give it another template or other values than these.";
}

static void settle(Run *run, const Task *task, Instance *instance)
{
    Id operation_id = run->operation->id;
    outcome_mark_reached(run);
    instance->stack.drifted = false;
    outcome_settle_inputs(run, task, instance, false);
    /* No job took it to this revision, so it is no canary that has tried it. */
    instance->stack.changed_revision = 0;
    run->ledger->save_stack(run->ledger, &instance->stack);

    if (!catch_up_outlasts(run, instance))
        outcome_mark_changed(run, instance, operation_id);
    instance->latest_operation_id = operation_id;
    instance->status = INSTANCE_COMPLETE;
    instance->dormant = instance->unsettled = instance->region_disabled = false;
    string_replace(&instance->status_message, "Adopted: a preview found no changes.");
    /* Auto-deploy follows the account from here. */
    if ((task->coverage & COVERED_BY_SCOPE) && !run->does->creates &&
        !run->ledger->account_differs(run->ledger, task)) {
        string_replace(&instance->units, task->units);
        string_replace(&instance->placement, task->placement);
    }
    run->ledger->save_instance(run->ledger, instance);
}

const char *adoption_judge(Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    /* A request that awaits approval changes nothing, and deploys the instance if it gets that.
       Nor does a review change anything. */
    if (run->operation->origin || run->operation->review || run->operation->partial ||
        !run->does->advances)
        return NULL;
    g_autoptr(Instance) instance = ledger->instance(ledger, run->set->id, PLACE_OF(task));
    g_autoptr(Plan) plan =
        instance && instance->stack.adopted ? ledger->plan(ledger, task->id) : NULL;
    bool is_clean = plan && !plan->shape;
    const char *objection = is_clean ? find_objection(run, task, instance) : NULL;
    g_autofree char *damage = ledger->damage(ledger);
    if (!is_clean || damage)
        return NULL;
    if (!objection)
        settle(run, task, instance);
    return objection ? objection : SETTLED;
}

char *adoption_conclude(Run *run)
{
    Ledger *ledger = run->ledger;
    if (run->operation->kind != KIND_PREVIEW || !run->operation->reached)
        return NULL;
    /* The adopted instances may have been all that held the revision back. */
    bool is_idle = true;
    g_autoptr(GPtrArray) others = ledger->unfinished(ledger, run->set->id);
    FOR_EACH (const Operation, other, others)
        is_idle &= operation_only_reads(other);
    if (is_idle)
        promotion_consider(ledger, run->set, run->operation);
    return g_strdup("Adopted instances without changes now count as deployed.");
}
