#include "lifecycle/steps.h"

#include "lifecycle/attempts.h"
#include "lifecycle/disabled_regions.h"
#include "lifecycle/findings.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/restrictions.h"
#include "lifecycle/staging.h"
#include "support/text.h"

/* A hook's check applies nothing, so an INOPERABLE instance stays so. */
static void show(const Run *run, const Task *task, Instance *instance, InstanceStatus status)
{
    if (task->step != STEP_CHECK || instance->status != INSTANCE_INOPERABLE)
        outcome_show(run, task, instance, status);
}

TaskStep steps_first(const Run *run, const Task *task)
{
    if (task->retry_marks & RETRY_REPLANS)
        return STEP_CHECK;
    if (run->operation->kind == KIND_UNDO)
        return STEP_ROLLBACK;
    return !run_only_reads(run) && run->ledger->has_hooks(run->ledger, run->set) ? STEP_CHECK
                                                                                 : STEP_MAIN;
}

/* A rollout must bring every instance the binary that its canaries ran. What only repairs an
   instance or takes it back must not depend on an old binary's being at hand. */
static EnginePin pin_of(const Run *run, const Task *task, Work work)
{
    Ledger *ledger = run->ledger;
    const Operation *operation = run->operation;
    if (work.destroys || operation_mode(operation) == OPERATION_CHECKS_DRIFT)
        return PIN_NOTHING;
    bool rolls_out = run->does->staged || (run->does->restores && operation->waves);
    RevisionState state;
    if (!rolls_out || task->step == STEP_ROLLBACK ||
        !ledger->revision(ledger, run->set->id, operation->revision, &state))
        return PIN_PROGRAM;
    /* The first revision counts as promoted before it has passed its waves. */
    if (state.promoted && (state.cleared || !operation->waves ||
                           !staging_is_held(ledger, run->set, operation->revision)))
        return PIN_PROGRAM;
    return operation->waves ? PIN_STAGED : PIN_VERSION;
}

/* Takes the task. */
static void launch(Run *run, Task *task, const Instance *instance, bool reattaches)
{
    Work work = run_work(run, task, instance ? &instance->stack : &(Stack){0});
    JobOrder order = {run->set,      run->operation,         task, instance, work.inputs_id,
                      work.destroys, pin_of(run, task, work)};
    run->ledger->start_job(run->ledger, &order, reattaches);
    g_hash_table_insert(run->running_tasks, task->attempt_id, task);
}

void steps_begin(Run *run, Task *task, Instance *instance, TaskStep step)
{
    Ledger *ledger = run->ledger;
    bool holds_stack = instance && !run_only_reads(run);
    g_assert(task_may_move(task->status, TASK_RUNNING));
    ledger->begin_attempt(ledger, task, step, holds_stack ? instance->stack.id : 0);
    if (run_only_reads(run))
        findings_begin(run, task, instance);
    if (holds_stack && step == STEP_MAIN) {
        Stack *stack = &instance->stack;
        task->before = (AttemptMark){true, stack->last_attempt_ok, stack->attempted_inputs_id,
                                     instance->changed_by};
        stack->attempted_inputs_id = run_work(run, task, stack).inputs_id;
        /* A targeted apply of the good inputs leaves the stack as whole as it was. */
        stack->last_attempt_ok &=
            run->operation->partial &&
            g_strcmp0(ledger->inputs(ledger, task->inputs_id).hash, stack->good_hash) == 0;
        ledger->save_stack(ledger, &instance->stack);
        /* Until it succeeds, a retry does not supersede the operation that it retries. */
        outcome_supersede(run, instance, task->as_of);
    }
    if (holds_stack && step != STEP_ROLLBACK)
        show(run, task, instance, INSTANCE_RUNNING);
    launch(run, task, instance, false);
}

void steps_reattach(Run *run)
{
    for (Id after = 0;;) {
        g_autoptr(GPtrArray) page =
            run->ledger->running_tasks(run->ledger, run->operation->id, after);
        if (page->len == 0)
            return;
        g_ptr_array_set_free_func(page, NULL);
        FOR_EACH (Task, task, page) {
            after = task->id;
            g_autoptr(Instance) instance = task->retry_time ? NULL : run_instance(run, task);
            if (task->retry_time)
                attempt_await(run, task);
            else
                launch(run, task, instance, true);
        }
    }
}

static LastJob last_job_of(const Task *task, const Result *result)
{
    if (result->kind == RESULT_LOST)
        return LAST_JOB_LOST;
    /* A rollback only follows a failure. */
    if (task->step == STEP_ROLLBACK || result->kind == RESULT_FAILED ||
        result->kind == RESULT_TIMED_OUT)
        return LAST_JOB_FAILED;
    return result->kind == RESULT_SUCCEEDED ? LAST_JOB_SUCCEEDED : LAST_JOB_STOPPED;
}

/* A plan that was made before the drift was found may not put it right. */
static bool applied_older_plan(const Run *run, const Task *task, const Stack *stack)
{
    const char *uuid = stack->drifted && task->step == STEP_MAIN ? run->operation->preview : NULL;
    g_autoptr(Operation) preview = uuid ? run->ledger->operation(run->ledger, uuid) : NULL;
    return preview && preview->id < stack->finding_id;
}

static void record_job(Run *run, const Task *task, Instance *instance, const Result *result)
{
    Ledger *ledger = run->ledger;
    Stack *stack = &instance->stack;
    Id inputs_id = run_work(run, task, stack).inputs_id;
    bool succeeded = result->kind == RESULT_SUCCEEDED;
    bool ran = result_ran(result);
    ledger->keep_log(ledger, task, stack->id, result);
    instance->region_disabled &= !ran;
    if (ran && !(task->step == STEP_CHECK && succeeded))
        outcome_mark_reached(run);
    if (task->step == STEP_CHECK && !result->blocked && result->kind != RESULT_FAILED)
        return;
    if (ran || task->step == STEP_ROLLBACK) {
        instance->last_job = last_job_of(task, result);
        instance->last_job_operation_id = run->operation->id;
    }
    if (task->step == STEP_CHECK)
        return;
    if (result->has_state)
        ledger->keep_state(ledger, stack, result);
    bool is_whole = succeeded && !run->operation->partial;
    stack->drifted &= !is_whole || applied_older_plan(run, task, stack);
    stack->last_attempt_ok &= succeeded || !ran;
    if (is_whole && task->step == STEP_MAIN && !run->does->removes) {
        outcome_settle_inputs(run, task, instance, result->reshaped);
        return;
    }
    if (succeeded || (result->has_state && result->touched))
        stack->state_inputs_id = inputs_id;
    stack->reshaped |= result->has_state && result->reshaped;
    stack->deleting |= ran && run->does->removes;
    ledger->save_stack(ledger, stack);
}

/* Fails the task with its reason so far, then `addition`. */
static void finish_failed(Run *run, Task *task, Instance *instance, const char *addition, bool lost)
{
    g_autofree char *reason = g_strconcat(
        task->reason ? task->reason : "", task->reason ? "\n\n" : "", addition,
        lost ? " The last whole state is kept, but resources may exist that it does not track."
             : "",
        NULL);
    outcome_finish(run, task, TASK_FAILED, lost ? CAUSE_INOPERABLE : NULL, reason);
    show(run, task, instance, lost ? INSTANCE_INOPERABLE : INSTANCE_FAILED);
}

/* Why the run rolls no stack back now, or NULL. */
static const char *reason_to_roll_back_none(const Run *run)
{
    if (!run->set->auto_rollback)
        return "Not rolled back: auto rollback is off.";
    if (run->operation->phase == PHASE_INTERRUPTING)
        return "Not rolled back: the operation was stopped.";
    return run->now->short_of_disk ? "Not rolled back: the home's disk is nearly full." : NULL;
}

bool steps_may_roll_back(const Run *run)
{
    return !run->does->removes && !reason_to_roll_back_none(run);
}

/* Why a failed apply that changed something is left as it is, or NULL to roll it back. */
static const char *reason_not_to_roll_back(const Run *run, const Task *task, const Stack *stack,
                                           bool was_empty)
{
    const char *general = reason_to_roll_back_none(run);
    if (general)
        return general;
    /* The earlier template knows nothing of the new addresses. */
    if (stack->reshaped || stack->hand_edit == HAND_EDIT_RESHAPED)
        return "Not rolled back: resources were moved, forgotten or imported, and the earlier "
               "template would destroy or duplicate them.";
    if (!stack->good_inputs_id && !was_empty)
        return "Not rolled back: the stack has resources, but no successful deployment to return "
               "to.";
    if (g_strcmp0(run->ledger->inputs(run->ledger, task->inputs_id).hash, stack->good_hash) == 0)
        return "Not rolled back: these are the inputs of its last successful deployment.";
    return NULL;
}

static bool was_stable(const Run *run, const Instance *instance)
{
    g_autoptr(Task) last =
        run->ledger->earlier_task(run->ledger, run->set, instance, run->operation->id);
    return !last || last->status == TASK_COMPLETE || last->rolled_back;
}

/* Whether the last job that was not called off is lost. */
static bool was_inoperable(const Run *run, const Instance *instance)
{
    for (Id before = run->operation->id;;) {
        g_autoptr(Task) last = run->ledger->earlier_task(run->ledger, run->set, instance, before);
        if (!last || last->status == TASK_COMPLETE || last->status == TASK_FAILED)
            return last && g_strcmp0(last->cause, CAUSE_INOPERABLE) == 0;
        before = last->operation_id;
    }
}

/* Returns true to roll back. */
static bool end_failed_main(Run *run, Task *task, Instance *instance, const Result *result,
                            bool was_empty)
{
    const Stack *stack = &instance->stack;
    bool nothing_to_undo =
        !result->touched || (!stack->good_inputs_id && stack->resource_count == 0);
    if (run->does->removes || nothing_to_undo) {
        task->rolled_back = !run->does->removes && run->set->auto_rollback && !result->blocked &&
                            was_stable(run, instance);
        finish_failed(run, task, instance, result->message, false);
        return false;
    }
    string_replace(&task->reason, result->message);
    const char *refusal = reason_not_to_roll_back(run, task, stack, was_empty);
    if (refusal)
        finish_failed(run, task, instance, refusal, false);
    return !refusal;
}

static void end_succeeded_main(Run *run, Task *task, Instance *instance, const Result *result)
{
    Ledger *ledger = run->ledger;
    if (run->does->removes && instance->stack.resource_count > 0) {
        instance->last_job = LAST_JOB_FAILED;
        finish_failed(run, task, instance,
                      "The destroy left resources in the state, so the instance stays. "
                      "'instances delete --retain' forgets it.",
                      false);
        return;
    }
    g_autofree char *warnings = ledger->warnings(ledger, task->id);
    g_autofree char *message = g_strjoin(". ", result->message, warnings, NULL);
    outcome_finish(run, task, TASK_COMPLETE, NULL, message);
    if (run->does->removes) {
        ledger->remove_instance(ledger, run->set->id, instance, false, false);
        return;
    }
    outcome_mark_changed(run, instance, run->operation->id);
    outcome_show(run, task, instance, INSTANCE_COMPLETE);
}

static void end_rollback(Run *run, Task *task, Instance *instance, const Result *result)
{
    g_autofree char *note = NULL;
    task->rolled_back = result->kind == RESULT_SUCCEEDED;
    if (task->rolled_back && instance->stack.good_inputs_id)
        note = g_strdup_printf("Rolled back to its last successful deployment, of revision %d.",
                               instance->stack.good_revision);
    else if (task->rolled_back)
        note = g_strdup("Rolled back: what it had created is destroyed.");
    else
        note = g_strconcat("The rollback did not finish. ", result->message, NULL);
    finish_failed(run, task, instance, note, result->kind == RESULT_LOST);
}

/* If a forced job never ran, an instance that was INOPERABLE becomes so again. Returns whether it
 * was. */
static bool restore_inoperable(const Run *run, const Task *task, Instance *instance)
{
    bool is_inoperable =
        run->operation->force && task->step == STEP_MAIN && was_inoperable(run, instance);
    if (is_inoperable)
        outcome_show(run, task, instance, INSTANCE_INOPERABLE);
    return is_inoperable;
}

/* A job that never ran must not make its stack look tried. A restart loses the earlier mark, and
   the stack then counts as unfinished until its next job. */
static void restore_attempt_mark(const Run *run, const Task *task, Instance *instance)
{
    Stack *stack = &instance->stack;
    if (task->step != STEP_MAIN || !task->before.is_known)
        return;
    stack->attempted_inputs_id = task->before.inputs_id;
    stack->last_attempt_ok = task->before.was_ok;
    run->ledger->save_stack(run->ledger, stack);
    /* A later request may have changed the instance meanwhile. */
    if (instance->changed_by == task->as_of)
        instance->changed_by = task->before.changed_by;
    run->ledger->save_instance(run->ledger, instance);
}

/* This waits for the job's end, since a job that never starts takes no catch-up's place. */
static void end_catch_up(const Run *run, const Task *task, Instance *instance)
{
    if (task->step != STEP_MAIN || !instance->catch_up_id)
        return;
    outcome_end_catch_up(run, instance);
    run->ledger->save_instance(run->ledger, instance);
}

static void end_unfinished(Run *run, Task *task, Instance *instance, const Result *result)
{
    bool ran = result_ran(result);
    bool is_inoperable = !ran && restore_inoperable(run, task, instance);
    if (result->kind == RESULT_LAPSED) {
        outcome_skip(run, task, CAUSE_LAPSED, result->message);
    } else if (is_inoperable) {
        outcome_finish(run, task, TASK_CANCELLED, NULL,
                       "The forced job was stopped before it ran, so an earlier job's outcome is "
                       "still unknown.");
        outcome_show(run, task, instance, INSTANCE_INOPERABLE);
    } else if (result->kind == RESULT_STOPPED || !ran) {
        outcome_finish(run, task, TASK_CANCELLED, NULL,
                       result->message ? result->message : STOPPED_REASON);
        show(run, task, instance, INSTANCE_CANCELLED);
    } else if (result->kind == RESULT_TIMED_OUT && result->touched && !run->does->removes) {
        string_replace(&task->reason, result->message);
        finish_failed(run, task, instance, "Not rolled back: a job that is stopped never is.",
                      false);
    } else {
        finish_failed(run, task, instance, result->message, result->kind == RESULT_LOST);
    }
}

/* Keeps the plan that has just been made, and returns whether it may be applied. */
static bool take_plan(Run *run, const Task *task, const Result *result)
{
    Ledger *ledger = run->ledger;
    bool replans = task->retry_marks & RETRY_REPLANS;
    ledger->keep_plan(ledger, run->operation, task, result,
                      replans ? KEEP_REPLANNED : KEEP_CHECKED);
    g_autoptr(Plan) approved =
        replans ? ledger->saved_plan(ledger, run->operation->preview, PLACE_OF(task)) : NULL;
    return !replans || (approved && ledger->plan_is_remainder(ledger, task->id, approved->task_id));
}

/* Ends a task with the failure of its last attempt, which its reason holds. Returns true to roll
 * back. */
static bool end_after_retries(Run *run, Task *task, Instance *instance, const char *why)
{
    g_autofree char *message = g_strconcat(text_or(task->reason, "It failed."), "\n\n", why, NULL);
    g_clear_pointer(&task->reason, g_free);
    Result last = {
        .kind = RESULT_FAILED, .message = message, .touched = task->retry_marks & RETRY_TOUCHED};
    return end_failed_main(run, task, instance, &last, task->retry_marks & RETRY_WAS_EMPTY);
}

static bool end_reading(Run *run, Task *task, const Result *result)
{
    if (!attempt_may_follow(run, task, result)) {
        findings_end(run, task, result);
        return false;
    }
    run->ledger->keep_log(run->ledger, task, 0, result);
    attempt_note_failure(run, task, result, false);
    return true;
}

/* For a result after which no other attempt comes. */
static bool end_last_attempt(Run *run, Task *task, Instance *instance, const Result *result,
                             bool was_empty)
{
    bool failed = result->kind == RESULT_FAILED || result->kind == RESULT_TIMED_OUT ||
                  result->kind == RESULT_LOST;
    g_autofree char *message =
        failed && task->retries
            ? g_strdup_printf("%s\n\nIt was tried %d times.", result->message, task->retries + 1)
            : NULL;
    Result whole = *result;
    whole.message = text_or(message, result->message);
    whole.touched |= (task->retry_marks & RETRY_TOUCHED) != 0;
    if (message)
        g_clear_pointer(&task->reason, g_free);
    if (result->kind == RESULT_FAILED)
        return end_failed_main(run, task, instance, &whole, was_empty);
    if (result->kind == RESULT_SUCCEEDED)
        end_succeeded_main(run, task, instance, &whole);
    else
        end_unfinished(run, task, instance, &whole);
    return false;
}

static bool end(Run *run, Task *task, const Result *result, TaskStep *next)
{
    Phase phase = run->operation->phase;
    bool called_off =
        task->step == STEP_ROLLBACK ? phase == PHASE_INTERRUPTING : phase != PHASE_RUNNING;
    bool again = result->kind == RESULT_NOT_STARTED && !called_off;
    *next = task->step;
    if (run_only_reads(run))
        return again || end_reading(run, task, result);
    g_autoptr(Instance) instance = run_instance(run, task);
    if (!instance) {
        outcome_finish(run, task, TASK_FAILED, CAUSE_DELETED, result->message);
        return false;
    }
    if (result->kind == RESULT_NOT_STARTED)
        restore_attempt_mark(run, task, instance);
    else
        end_catch_up(run, task, instance);
    if (again) {
        restore_inoperable(run, task, instance);
        return true;
    }
    /* What an earlier attempt has left is rolled back, as if the stop had come in the pause. */
    if (result->kind == RESULT_NOT_STARTED && task->retries && task->step != STEP_ROLLBACK) {
        *next = STEP_ROLLBACK;
        return steps_give_up(run, task);
    }
    bool was_empty =
        task->retries ? task->retry_marks & RETRY_WAS_EMPTY : instance->stack.resource_count == 0;
    record_job(run, task, instance, result);
    if (task->step == STEP_ROLLBACK) {
        end_rollback(run, task, instance, result);
        return false;
    }
    if (attempt_may_follow(run, task, result)) {
        attempt_note_failure(run, task, result, was_empty);
        run->ledger->save_instance(run->ledger, instance);
        return true;
    }
    bool has_planned = result->kind == RESULT_SUCCEEDED && task->step == STEP_CHECK;
    if (has_planned && take_plan(run, task, result)) {
        *next = STEP_MAIN;
        return true;
    }
    *next = STEP_ROLLBACK;
    return has_planned ? end_after_retries(run, task, instance,
                                           "It was not tried again, since that would now do more "
                                           "than was approved. 'stackfan op retry' plans it anew.")
                       : end_last_attempt(run, task, instance, result, was_empty);
}

bool steps_give_up(Run *run, Task *task)
{
    g_autoptr(Instance) instance = run_only_reads(run) ? NULL : run_instance(run, task);
    if (instance)
        return end_after_retries(run, task, instance,
                                 "It was not tried again, since the operation was ending.");
    outcome_finish(run, task, TASK_CANCELLED, NULL, STOPPED_REASON);
    return false;
}

bool steps_forgo_rollback(Run *run, Task *task, Instance *instance)
{
    const Restriction *restriction = instance ? restriction_on_run(run, PLACE_OF(task)) : NULL;
    if (!restriction)
        return false;
    g_autofree char *words = restriction_describe(restriction);
    g_autofree char *note = g_strdup_printf("Not rolled back: it is %s.", words);
    /* The failure that called for the rollback was to be saved with its result. */
    instance->last_job = LAST_JOB_FAILED;
    instance->last_job_operation_id = run->operation->id;
    finish_failed(run, task, instance, note, false);
    return true;
}

static bool skip_disabled_region(Run *run, Task *task, const Result *result)
{
    Ledger *ledger = run->ledger;
    if (!run->guards.skips_disabled_regions)
        return false;
    g_autoptr(Instance) instance = run_instance(run, task);
    if (instance && !run_only_reads(run))
        end_catch_up(run, task, instance);
    if (instance && !run_only_reads(run) && !run->does->removes)
        restore_inoperable(run, task, instance);
    if (!disabled_region_skip(run, task, instance))
        return false;
    /* Its resources could not be looked at, so they must not go on showing as clean. */
    if (operation_mode(run->operation) == OPERATION_CHECKS_DRIFT && instance &&
        instance->stack.good_inputs_id)
        ledger->keep_plan(ledger, run->operation, task, result, KEEP_FAILED_CHECK);
    return true;
}

bool steps_end(Run *run, Task *task, const Result *result, TaskStep *next)
{
    if (!result->no_region || result->kind != RESULT_FAILED)
        return end(run, task, result, next);
    if (skip_disabled_region(run, task, result))
        return false;
    g_autofree char *message = disabled_region_explain(run, task, result->message);
    Result explained = *result;
    explained.message = message;
    return end(run, task, &explained, next);
}
