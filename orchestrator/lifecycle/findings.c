#include "lifecycle/findings.h"

#include "lifecycle/adoption.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/reviews.h"
#include "lifecycle/skips.h"
#include "support/text.h"

/* The inputs and the state that a plan would be made from now. */
static Plan *present_marks(const Run *run, const Task *task, const Instance *instance)
{
    Ledger *ledger = run->ledger;
    const Stack *stack = instance ? &instance->stack : &(Stack){0};
    InputsMark inputs = ledger->inputs(ledger, run_work(run, task, stack).inputs_id);
    Plan plan = {task->id, g_strdup(inputs.hash),
                 .state_mark = ledger->state_mark(ledger, run->set->id, PLACE_OF(task), stack->id)};
    return g_memdup2(&plan, sizeof plan);
}

void findings_begin(const Run *run, const Task *task, const Instance *instance)
{
    g_autoptr(Plan) marks = present_marks(run, task, instance);
    run->ledger->begin_plan(run->ledger, run->operation->id, marks);
}

bool findings_still_hold(const Run *run, const Task *task, const Instance *instance,
                         const Plan *plan)
{
    g_autoptr(Plan) now = present_marks(run, task, instance);
    return g_str_equal(plan->inputs_hash, now->inputs_hash) &&
           g_str_equal(plan->state_mark, now->state_mark);
}

bool findings_change_engine(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Instance) instance = run_planned_instance(run, task);
    const Stack *stack = instance ? &instance->stack : &(Stack){0};
    return !ledger->same_engine(ledger, stack->state_inputs_id, task->inputs_id) ||
           !ledger->same_engine(ledger, stack->good_inputs_id, task->inputs_id);
}

bool findings_were_disturbed(const Run *run, const Task *task)
{
    g_autoptr(Instance) instance = run_instance(run, task);
    g_autoptr(Plan) then = run->ledger->plan(run->ledger, task->id);
    g_autoptr(Plan) now = present_marks(run, task, instance);
    return !instance || instance->status == INSTANCE_RUNNING || !then ||
           !g_str_equal(then->state_mark, now->state_mark);
}

/* A job that fails to put drift right can still save a state that agrees with the cloud, such as
   one without the deleted resource. A check then sees no difference, though the drift is still
   there. */
static bool may_hide_drift(const Run *run, const Task *task)
{
    g_autoptr(Instance) instance = run_instance(run, task);
    return instance->stack.drifted && !instance->stack.last_attempt_ok;
}

void findings_end(Run *run, Task *task, const Result *result)
{
    Ledger *ledger = run->ledger;
    bool checks_drift = operation_mode(run->operation) == OPERATION_CHECKS_DRIFT;
    ledger->keep_log(ledger, task, 0, result);
    if (result->kind == RESULT_STOPPED || result->kind == RESULT_NOT_STARTED) {
        outcome_finish(run, task, TASK_CANCELLED, NULL, STOPPED_REASON);
    } else if (checks_drift && findings_were_disturbed(run, task)) {
        outcome_finish(run, task, TASK_SKIPPED, CAUSE_BUSY, skip_reason(CAUSE_BUSY));
    } else if (result->kind != RESULT_SUCCEEDED) {
        if (checks_drift)
            ledger->keep_plan(ledger, run->operation, task, result, KEEP_FAILED_CHECK);
        outcome_finish(run, task, TASK_FAILED, NULL, result->message);
    } else {
        ledger->keep_plan(ledger, run->operation, task, result,
                          !checks_drift               ? KEEP_PLAN
                          : may_hide_drift(run, task) ? KEEP_DRIFT_OR_EARLIER
                                                      : KEEP_DRIFT);
        g_autofree char *known = checks_drift ? ledger->known_drift(ledger, task->id) : NULL;
        const char *note = checks_drift ? NULL : adoption_judge(run, task);
        note = note ? note : review_judge_plan(run, task);
        g_autofree char *reason =
            note ? g_strconcat(text_or(result->message, "No changes"), ". ", note, NULL) : NULL;
        outcome_finish(run, task, TASK_COMPLETE, NULL,
                       text_or(known, text_or(reason, result->message)));
    }
}

void findings_note_forgetting(Run *run, Task *task, const Instance *instance)
{
    findings_begin(run, task, instance);
    run->ledger->keep_plan(run->ledger, run->operation, task, NULL, KEEP_FORGETTING);
    g_autofree char *reason =
        g_strjoin(". ", "the instance would be forgotten, and nothing destroyed",
                  review_judge_plan(run, task), NULL);
    outcome_finish(run, task, TASK_COMPLETE, NULL, reason);
}

static char *explain_no_plan(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Operation) preview = ledger->operation(ledger, run->operation->preview);
    g_autoptr(Task) planned = preview ? ledger->task_at(ledger, preview->id, PLACE_OF(task)) : NULL;
    return planned && planned->status != TASK_COMPLETE && planned->reason
               ? g_strconcat("There is no plan for it. Its preview said: ", planned->reason, NULL)
               : g_strdup("There is no plan for it: its preview has expired.");
}

char *findings_lapse(const Run *run, const Task *task, const Instance *instance)
{
    g_autoptr(Plan) then =
        run->ledger->saved_plan(run->ledger, run->operation->preview, PLACE_OF(task));
    if (!then)
        return explain_no_plan(run, task);
    g_autoptr(Plan) now = present_marks(run, task, instance);
    if (!g_str_equal(then->inputs_hash, now->inputs_hash))
        return g_strdup("The approval has lapsed: its inputs have changed since the preview.");
    return g_str_equal(then->state_mark, now->state_mark)
               ? NULL
               : g_strdup("The approval has lapsed: its state has changed since the preview.");
}
