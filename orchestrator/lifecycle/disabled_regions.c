#include "lifecycle/disabled_regions.h"

#include "lifecycle/home_region.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/reviews.h"
#include "support/list.h"

#define REASON "The account has not enabled the region, or there is no such region."

/* Resources that may exist are never given up without a word. */
static bool may_skip(const Run *run, const Task *task, const Instance *instance)
{
    bool may_have_resources =
        instance && (instance->stack.resource_count > 0 || run->operation->force);
    return run->guards.skips_disabled_regions && task->step != STEP_ROLLBACK && !task->retries &&
           !(run->does->removes && may_have_resources);
}

static void mark(const Run *run, const Task *task, Instance *instance, bool awaits_home)
{
    Ledger *ledger = run->ledger;
    /* So it is not current, and the next deployment does not take it for unchanged. */
    instance->stack.last_attempt_ok = false;
    ledger->save_stack(ledger, &instance->stack);
    if (instance->status == INSTANCE_INOPERABLE)
        return;
    outcome_show(run, task, instance, INSTANCE_CANCELLED);
    instance->region_disabled = true;
    /* Auto-deploy would try a dormant one at every turn, unless it has a home to wait for. */
    instance->dormant = awaits_home;
    /* An earlier failure has left nothing there to put right. */
    if (instance->stack.resource_count == 0 && !instance->stack.good_inputs_id)
        instance->failed_operation_id = 0;
    ledger->save_instance(ledger, instance);
}

bool disabled_region_skip(Run *run, Task *task, Instance *instance)
{
    if (!may_skip(run, task, instance))
        return false;
    bool writes = instance && !run_only_reads(run);
    if (writes && run->does->removes) {
        outcome_finish(run, task, TASK_COMPLETE, NULL, "nothing to destroy. " REASON);
        run->ledger->remove_instance(run->ledger, run->set->id, instance, false, false);
        return true;
    }
    review_judge_disabled_region(run, task);
    outcome_finish(run, task, TASK_SKIPPED, CAUSE_REGION_DISABLED, REASON);
    if (writes)
        mark(run, task, instance, false);
    return true;
}

bool disabled_region_skip_as_previewed(Run *run, Task *task, Instance *instance)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Operation) preview = run->guards.skips_disabled_regions
                                       ? ledger->operation(ledger, run->operation->preview)
                                       : NULL;
    g_autoptr(Task) planned = preview ? ledger->task_at(ledger, preview->id, PLACE_OF(task)) : NULL;
    return planned && g_strcmp0(planned->cause, CAUSE_REGION_DISABLED) == 0 &&
           disabled_region_skip(run, task, instance);
}

bool disabled_region_skip_as_upstream(Run *run, Task *task, Instance *instance)
{
    Ledger *ledger = run->ledger;
    if (!run->guards.skips_disabled_regions)
        return false;
    bool is_disabled = false;
    g_autoptr(GPtrArray) names = ledger->dependencies(
        ledger, run->set->id, ledger->inputs(ledger, task->inputs_id).revision);
    FOR_EACH (const char, name, names) {
        g_autoptr(StackSet) other = ledger->set_named(ledger, run->set, name);
        g_autoptr(Instance) theirs =
            other ? ledger->instance(ledger, other->id, PLACE_OF(task)) : NULL;
        g_autofree char *damage = ledger->damage(ledger);
        is_disabled |= theirs && !damage && theirs->region_disabled;
    }
    return is_disabled && disabled_region_skip(run, task, instance);
}

bool disabled_region_skip_with_home(Run *run, Task *task, Instance *instance)
{
    Ledger *ledger = run->ledger;
    if (!run->guards.skips_disabled_regions || !run->does->advances || task->retries)
        return false;
    g_autoptr(Task) first = ledger->task_at(ledger, run->operation->id,
                                            (Place){task->account_id, run->guards.home_region});
    bool is_disabled = (!first || g_strcmp0(first->cause, CAUSE_REGION_DISABLED) == 0) &&
                       home_is_disabled(ledger, run->set, &run->guards, PLACE_OF(task));
    g_autofree char *damage = ledger->damage(ledger);
    if (!is_disabled || damage)
        return false;
    outcome_finish(run, task, TASK_SKIPPED, CAUSE_REGION_DISABLED,
                   "The account has not enabled the home region, whose instance comes first.");
    mark(run, task, instance, true);
    return true;
}

char *disabled_region_explain(const Run *run, const Task *task, const char *message)
{
    if (run->set->kind == SET_OF_ONE_STACK || task->step == STEP_ROLLBACK)
        return g_strdup(message);
    message = message ? message : REASON;
    if (run->guards.skips_disabled_regions)
        return g_strconcat(
            message,
            "\n\nThe instance may have resources, so it is not skipped. Enable the "
            "region, or forget the instance with 'stackfan instances delete --retain'.",
            NULL);
    return g_strdup_printf("%s\n\nTo skip such regions: 'stackfan set update %s "
                           "--skip-disabled-regions'.",
                           message, run->set->name);
}
