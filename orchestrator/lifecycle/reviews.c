#include "lifecycle/reviews.h"

#include "lifecycle/findings.h"
#include "lifecycle/outcomes.h"

static bool is_compared(const Run *run)
{
    return run->operation->review && run->operation->kind == KIND_PREVIEW && run->operation->origin;
}

Operation *review_counterpart(const Run *run)
{
    if (!run->operation->review || operation_plans_for_review(run->operation))
        return NULL;
    g_autoptr(GPtrArray) previews =
        run->ledger->review_previews(run->ledger, run->set, run->operation);
    FOR_EACH (const Operation, preview, previews) {
        const KindTraits *does = operation_traits(preview);
        if (does->removes == run->does->removes && does->forgets == run->does->forgets)
            return g_ptr_array_steal_index(previews, preview_index);
    }
    return NULL;
}

/* Returns the review's task at the same place, or NULL. */
static Task *find_shown(const Run *run, const Task *task)
{
    return run->reviewed ? run->ledger->task_at(run->ledger, run->reviewed->id, PLACE_OF(task))
                         : NULL;
}

static bool is_planned(const Task *task)
{
    return task && task->status == TASK_COMPLETE;
}

/* An empty instance is removed with no plan if its region is not enabled. */
static bool leads_to_removal(const Task *planned)
{
    return is_planned(planned) ||
           (planned && g_strcmp0(planned->cause, CAUSE_REGION_DISABLED) == 0);
}

/* Says what the preview's task would do that neither a plan nor the review shows; or NULL. */
static const char *find_side_effect(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Task) shown = find_shown(run, task);
    if (run->does->removes)
        return leads_to_removal(shown) ? NULL : "The review did not show its removal.";
    bool is_shown =
        is_planned(shown) && ledger->same_engine(ledger, shown->inputs_id, task->inputs_id);
    return is_shown || !findings_change_engine(run, task)
               ? NULL
               : "The review did not show its move to another engine.";
}

bool review_reuse_plan(Run *run, Task *task, const Instance *instance)
{
    Ledger *ledger = run->ledger;
    /* A plan from before the drift was found would not put it right. */
    if (!is_compared(run) || !run->reviewed ||
        (instance && instance->stack.drifted && instance->stack.finding_id > run->reviewed->id))
        return false;
    g_autoptr(Task) shown = find_shown(run, task);
    g_autoptr(Plan) plan =
        is_planned(shown) ? ledger->saved_plan(ledger, run->reviewed->uuid, PLACE_OF(task)) : NULL;
    bool holds = plan && findings_still_hold(run, task, instance, plan);
    /* A plan is used once. If it turns out not to work, the next attempt makes a new one. */
    if (holds)
        ledger->take_over_plan(ledger, task, plan->task_id);
    g_autofree char *damage = ledger->damage(ledger);
    if (!holds || damage)
        return false;
    ledger->mark_reviewed(ledger, task->id);
    outcome_finish(run, task, TASK_COMPLETE, NULL, "The review's plan still holds.");
    return true;
}

/* With the same inputs, a part of the review's changes is what is left of them. With other inputs,
   it would lead to a result that nobody has seen. */
static const char *find_difference(const Run *run, const Task *task, const Plan *plan)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Task) shown = find_shown(run, task);
    g_autoptr(Plan) earlier = is_planned(shown) ? ledger->plan(ledger, shown->id) : NULL;
    if (!earlier)
        return "The review has no plan for it.";
    bool is_shown = ledger->plan_is_within(ledger, task->id, shown->id) &&
                    (g_strcmp0(earlier->inputs_hash, plan->inputs_hash) == 0 ||
                     ledger->plan_is_within(ledger, shown->id, task->id));
    return is_shown ? NULL : "The review showed other changes.";
}

const char *review_judge_plan(const Run *run, Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Plan) plan = is_compared(run) ? ledger->plan(ledger, task->id) : NULL;
    if (!plan)
        return NULL;
    const char *surprise = plan->shape ? find_difference(run, task, plan) : NULL;
    surprise = surprise ? surprise : find_side_effect(run, task);
    g_autofree char *damage = ledger->damage(ledger);
    if (!surprise && plan->shape && damage)
        surprise = "It cannot be compared with the review, since a record is damaged.";
    string_replace(&task->deviation, surprise);
    if (surprise || !plan->shape)
        return surprise;
    ledger->mark_reviewed(ledger, task->id);
    return "The review showed these changes.";
}

void review_judge_disabled_region(const Run *run, Task *task)
{
    if (is_compared(run) && run->does->removes)
        string_replace(&task->deviation, find_side_effect(run, task));
}

/* Counts the tasks whose plans change nothing, and that still do something unreviewed. */
static int count_side_effects(const Run *run, const Operation *preview)
{
    Ledger *ledger = run->ledger;
    int count = 0;
    EACH_RECORD (const Task, task, ledger, tasks, preview->id) {
        if (!(run->does->removes ? leads_to_removal(task) : is_planned(task)))
            continue;
        g_autoptr(Plan) plan = ledger->plan(ledger, task->id);
        count += !(plan && plan->shape) && find_side_effect(run, task);
    }
    /* What cannot be read fails its own task, in screening. */
    g_free(ledger->damage(ledger));
    return count;
}

char *review_objection(const Run *run, const Operation *preview)
{
    if (!run->operation->review)
        return NULL;
    PlanCounts plans = run->ledger->plan_counts(run->ledger, preview->id);
    int count = plans.changing - plans.reviewed + count_side_effects(run, preview);
    return count > 0
               ? g_strdup_printf("%d instance%s changes that review %.8s did not show.", count,
                                 count == 1 ? " has" : "s have", run->operation->review)
               : NULL;
}

bool review_allows_drop(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    if (!run->operation->review || run_only_reads(run))
        return true;
    g_autoptr(Operation) preview = ledger->operation(ledger, run->operation->preview);
    g_autoptr(Task) planned = preview ? ledger->task_at(ledger, preview->id, PLACE_OF(task)) : NULL;
    return leads_to_removal(planned);
}

Operation *review_blocker(Ledger *ledger, const Operation *preview)
{
    if (!operation_plans_for_review(preview) || !preview->upstream)
        return NULL;
    g_autoptr(GPtrArray) others = ledger->unfinished_of_review(ledger, preview->review);
    const Operation *oldest = others->len ? others->pdata[0] : preview;
    return oldest->id < preview->id ? g_ptr_array_steal_index(others, 0) : NULL;
}
