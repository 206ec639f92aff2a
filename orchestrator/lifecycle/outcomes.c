#include "lifecycle/outcomes.h"

#include "lifecycle/member_results.h"
#include "support/text.h"

void outcome_finish(Run *run, Task *task, TaskStatus status, const char *cause, const char *reason)
{
    g_assert(task_may_move(task->status, status) && task_is_finished(status));
    bool had_job = task->status == TASK_RUNNING;
    /* An earlier attempt has failed, and whatever prevents the next must not hide that. */
    g_autofree char *failure =
        task->retries && status != TASK_COMPLETE && status != TASK_FAILED && !run_only_reads(run)
            ? g_strdup_printf("%s\n\nIt was not tried to the end. %s",
                              text_or(task->reason, "It failed."), reason)
            : NULL;
    if (failure) {
        status = TASK_FAILED;
        cause = NULL;
        reason = failure;
    }
    string_replace(&task->cause, cause);
    string_replace(&task->reason, reason);
    run->ledger->finish_task(run->ledger, task, status, ++run->finished);
    if (run->change)
        members_note_task(run, task, had_job);
}

/* Whether it leaves the instance with the good inputs that it has. */
static bool reapplies(const Run *run)
{
    return run->does->inputs == INPUTS_LAST_GOOD || run->operation->partial;
}

/* A redeploy puts right the failure of an earlier one, or of a targeted apply. A targeted apply
 * puts right only that of another. */
static bool can_mend(const Run *run, const Instance *instance)
{
    if (!instance->failed_operation_id || !instance->failed_to_reapply)
        return false;
    g_autoptr(Operation) failed =
        run->operation->partial
            ? run->ledger->operation_by_id(run->ledger, instance->failed_operation_id)
            : NULL;
    return !run->operation->partial || (failed && failed->partial);
}

/* Whether the task leaves a failure or an unfinished change of another operation as it is. */
static bool would_hide(const Run *run, const Instance *instance)
{
    return reapplies(run) &&
           (instance->unsettled ||
            (run->operation->partial && instance->failed_operation_id && !can_mend(run, instance)));
}

void outcome_show(const Run *run, const Task *task, Instance *instance, InstanceStatus status)
{
    if (task->status == TASK_FAILED && status == INSTANCE_CANCELLED)
        status = INSTANCE_FAILED;
    bool failed = status == INSTANCE_FAILED || status == INSTANCE_INOPERABLE;
    /* A redeploy of the last good inputs must not hide a change that failed or never ran. */
    bool hides = would_hide(run, instance) && !failed;
    bool is_forced = instance->status == INSTANCE_INOPERABLE ||
                     instance->latest_operation_id == run->operation->id;
    bool mends = status == INSTANCE_COMPLETE && can_mend(run, instance);
    if (run_only_reads(run))
        return;
    if (hides && !is_forced && !mends) {
        /* Its last job may have changed. */
        run->ledger->save_instance(run->ledger, instance);
        return;
    }
    status = hides && status == INSTANCE_COMPLETE ? INSTANCE_CANCELLED : status;
    if (status <= INSTANCE_RUNNING && instance->status > INSTANCE_RUNNING) {
        instance->status_before = instance->status;
        instance->operation_before = instance->latest_operation_id;
    }
    instance->latest_operation_id = run->operation->id;
    instance->status = status;
    if (status == INSTANCE_COMPLETE || mends || task->status == TASK_FAILED) {
        instance->failed_operation_id = failed ? run->operation->id : 0;
        instance->failed_to_reapply = failed && reapplies(run);
    }
    string_replace(&instance->status_message, task->reason);
    if (!reapplies(run)) {
        instance->dormant = task->status == TASK_SKIPPED;
        /* A later request may have written overrides, which this operation does not bring. */
        instance->unsettled = status != INSTANCE_COMPLETE ||
                              (instance->changed_by > run->operation->id &&
                               has_undeployed_overrides(run->ledger, run->set->id, instance));
    }
    run->ledger->save_instance(run->ledger, instance);
}

static void restore_status(const Run *run, Instance *instance)
{
    g_autoptr(Task) earlier =
        run->ledger->task_at(run->ledger, instance->operation_before, PLACE_OF(instance));
    instance->latest_operation_id = instance->operation_before;
    instance->status = instance->status_before;
    string_replace(&instance->status_message, earlier ? earlier->reason : NULL);
    if (!reapplies(run))
        instance->unsettled = instance->status != INSTANCE_COMPLETE ||
                              has_undeployed_overrides(run->ledger, run->set->id, instance);
}

/* Marks the instance as cancelled if this operation had shown it as waiting or running, or has left
 * it with undeployed overrides. With `keeps_status` it shows what it did before, if anything. */
static void release_instance(const Run *run, const Task *task, bool keeps_status)
{
    g_autoptr(Instance) instance = run_only_reads(run) ? NULL : run_instance(run, task);
    if (!instance)
        return;
    bool is_held =
        instance->latest_operation_id == run->operation->id && instance->status <= INSTANCE_RUNNING;
    /* Its overrides were recorded when the request was accepted. */
    bool is_behind = run->does->overrides && run->operation->accepted &&
                     instance->changed_by == task->as_of &&
                     has_undeployed_overrides(run->ledger, run->set->id, instance);
    if (task->status == TASK_FAILED && instance->status != INSTANCE_INOPERABLE) {
        outcome_show(run, task, instance, INSTANCE_FAILED);
        return;
    }
    if (!is_held && !is_behind)
        return;
    instance->unsettled |= is_behind;
    if (is_held && keeps_status && instance->operation_before) {
        restore_status(run, instance);
    } else if (is_held || (instance->status == INSTANCE_COMPLETE && !keeps_status)) {
        instance->latest_operation_id = run->operation->id;
        instance->status = INSTANCE_CANCELLED;
        instance->dormant = false;
        string_replace(&instance->status_message, task->reason);
    }
    run->ledger->save_instance(run->ledger, instance);
}

void outcome_cancel(Run *run, Task *task, const char *reason)
{
    outcome_finish(run, task, TASK_CANCELLED, NULL, reason);
    release_instance(run, task, false);
}

void outcome_skip(Run *run, Task *task, const char *cause, const char *reason)
{
    outcome_finish(run, task, TASK_SKIPPED, cause, reason);
    release_instance(run, task, false);
}

void outcome_postpone(Run *run, Task *task, const char *cause, const char *reason)
{
    outcome_finish(run, task, TASK_SKIPPED, cause, reason);
    release_instance(run, task, true);
}

static void keep_history(Run *run, const Task *task, const Instance *instance, bool reshaped)
{
    Ledger *ledger = run->ledger;
    const Stack *stack = &instance->stack;
    Id good = stack->good_inputs_id;
    int revision = ledger->inputs(ledger, task->inputs_id).revision;
    /* The request's overrides are missing if damage kept them from being written, or if the
     * instance was made again while the request waited. */
    bool were_unwritten = run->does->overrides &&
                          (good || run->operation->repeats || run->set->parallel_operations) &&
                          ledger->overrides_differ(ledger, run->set->id, instance, task->inputs_id);
    /* A later request may have written its own overrides already. */
    if ((run->does->restores || were_unwritten) && instance->changed_by <= run->operation->id)
        ledger->set_overrides(ledger, run->operation, instance, task->inputs_id);
    /* For an instance that is behind, a rollback is a step forward. */
    bool moves_resources = (reshaped || stack->reshaped) && !run->operation->force;
    if (run->does->restores && revision <= stack->good_revision && !moves_resources) {
        if (good && good != task->asked_inputs_id)
            ledger->pop_history(ledger, stack->id, task->asked_inputs_id);
        return;
    }
    if (!good || good == task->inputs_id)
        return;
    /* With the same revision and overrides, only the account's place or another set's outputs have
     * changed. */
    bool incidental =
        revision == stack->good_revision && ledger->same_overrides(ledger, good, task->inputs_id);
    Stack earlier = *stack;
    earlier.reshaped |= reshaped;
    if (!incidental || !run->does->follows_org || earlier.reshaped)
        ledger->push_history(ledger, &earlier, run->operation->id, incidental);
}

void outcome_settle_inputs(Run *run, const Task *task, Instance *instance, bool reshaped)
{
    Stack *stack = &instance->stack;
    keep_history(run, task, instance, reshaped || stack->hand_edit == HAND_EDIT_RESHAPED);
    InputsMark inputs = run->ledger->inputs(run->ledger, task->inputs_id);
    if (g_strcmp0(inputs.hash, stack->good_hash) != 0)
        stack->changed_revision = inputs.revision;
    stack->changed_revision = MIN(stack->changed_revision, inputs.revision);
    if (stack->good_inputs_id != task->inputs_id)
        instance->deployed_operation_id = run->operation->id;
    stack->attempted_inputs_id = stack->good_inputs_id = stack->state_inputs_id = task->inputs_id;
    stack->last_attempt_ok = true;
    stack->reshaped = stack->deleting = stack->adopted = false;
    stack->hand_edit = HAND_EDIT_NONE;
    run->ledger->save_stack(run->ledger, stack);
}

void outcome_supersede(const Run *run, Instance *instance, Id operation_id)
{
    /* A redeploy of the last good inputs does not supersede a failed rollout, which can still be
     * retried. */
    if (!reapplies(run))
        instance->changed_by = MAX(instance->changed_by, operation_id);
}

void outcome_end_catch_up(const Run *run, Instance *instance)
{
    g_autoptr(Operation) owing =
        instance->catch_up_id ? run->ledger->operation_by_id(run->ledger, instance->catch_up_id)
                              : NULL;
    bool does_its_work = !reapplies(run) || (owing && !run->operation->partial &&
                                             operation_traits(owing)->inputs == INPUTS_LAST_GOOD);
    if (does_its_work)
        instance->catch_up_id = 0;
}

void outcome_mark_changed(const Run *run, Instance *instance, Id operation_id)
{
    outcome_supersede(run, instance, operation_id);
    outcome_end_catch_up(run, instance);
}

void outcome_mark_reached(Run *run)
{
    if (run->operation->reached)
        return;
    run->operation->reached = true;
    run->ledger->save_operation(run->ledger, run->operation);
}
