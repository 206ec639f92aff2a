#include "lifecycle/reviews.h"

#include "lifecycle/findings.h"
#include "lifecycle/outcomes.h"

static bool is_compared(const Run *run)
{
    return run->operation->review && run->operation->kind == KIND_PREVIEW && run->operation->origin;
}

Operation *review_counterpart(const Run *run)
{
    g_autoptr(GPtrArray) previews =
        is_compared(run) ? run->ledger->review_previews(run->ledger, run->set, run->operation)
                         : g_ptr_array_new();
    FOR_EACH (const Operation, preview, previews) {
        const KindTraits *does = operation_traits(preview);
        if (does->removes == run->does->removes && does->forgets == run->does->forgets)
            return g_ptr_array_steal_index(previews, preview_index);
    }
    return NULL;
}

/* Returns the id of the review's task at the same place, if that made a plan; or else 0. */
static Id find_shown(const Run *run, const Task *task)
{
    g_autoptr(Task) shown =
        run->reviewed ? run->ledger->task_at(run->ledger, run->reviewed->id, PLACE_OF(task)) : NULL;
    return shown && shown->status == TASK_COMPLETE ? shown->id : 0;
}

bool review_reuse_plan(Run *run, Task *task, const Instance *instance)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Plan) plan = find_shown(run, task)
                               ? ledger->saved_plan(ledger, run->reviewed->uuid, PLACE_OF(task))
                               : NULL;
    if (!plan || !findings_still_hold(run, task, instance, plan))
        return false;
    /* A plan is used once. If it turns out not to work, the next attempt makes a new one. */
    ledger->take_over_plan(ledger, task, plan->task_id);
    g_autofree char *damage = ledger->damage(ledger);
    if (damage)
        return false;
    ledger->mark_reviewed(ledger, task->id);
    outcome_finish(run, task, TASK_COMPLETE, NULL, "The review's plan still holds.");
    return true;
}

const char *review_judge_plan(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Plan) plan = is_compared(run) ? ledger->plan(ledger, task->id) : NULL;
    if (!plan || !plan->shape)
        return NULL;
    Id shown_id = find_shown(run, task);
    bool is_within = shown_id && ledger->plan_is_within(ledger, task->id, shown_id);
    /* What cannot be read has shown nothing. */
    g_autofree char *damage = ledger->damage(ledger);
    if (!is_within || damage)
        return shown_id ? "The review showed other changes." : "The review has no plan for it.";
    ledger->mark_reviewed(ledger, task->id);
    return "The review showed these changes.";
}

char *review_objection(const Run *run, const Operation *preview)
{
    PlanCounts plans = run->operation->review ? run->ledger->plan_counts(run->ledger, preview->id)
                                              : (PlanCounts){0};
    int count = plans.changing - plans.reviewed;
    return count > 0
               ? g_strdup_printf("%d instance%s changes that review %.8s did not show.", count,
                                 count == 1 ? " has" : "s have", run->operation->review)
               : NULL;
}

Operation *review_blocker(Ledger *ledger, const Operation *preview)
{
    if (!operation_plans_for_review(preview) || !preview->upstream)
        return NULL;
    g_autoptr(GPtrArray) others = ledger->unfinished_of_review(ledger, preview->review);
    const Operation *oldest = others->len ? others->pdata[0] : preview;
    return oldest->id < preview->id ? g_ptr_array_steal_index(others, 0) : NULL;
}
