/* What jobs leave behind: logs, states and plans. A Result's payload is its JobResult, or NULL. */
#include "engine/ledger/ledger.h"
#include "model/digests.h"
#include "model/grouping.h"
#include "store/instances.h"
#include "store/plans.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "workers/executors/tofu/saved_plan.h"
#include "workers/job.h"

static Plan *get_plan(Ledger *self, Id task_id)
{
    return plans_get_marks(STORE_OF(self), task_id);
}

static Plan *saved_plan(Ledger *self, const char *preview, Place place)
{
    return get_plan(self, plans_find_saved(STORE_OF(self), preview, place));
}

static PlanCounts plan_counts(Ledger *self, Id operation_id)
{
    return plans_count(STORE_OF(self), operation_id);
}

static char *state_mark(Ledger *self, Id set_id, Place place, Id stack_id)
{
    return stacks_state_mark(STORE_OF(self), set_id, place, stack_id);
}

static char *warnings(Ledger *self, Id task_id)
{
    g_autoptr(json_t) list = plans_warnings(STORE_OF(self), task_id);
    g_autoptr(GPtrArray) texts = json_to_strings(list);
    return texts->len ? strings_join(texts, ". ") : NULL;
}

static void keep_log(Ledger *self, const Task *task, Id stack_id, const Result *result)
{
    const JobResult *job = result->payload;
    if (job && job->log)
        tasks_add_log(STORE_OF(self), task, stack_id, job->log, job->events);
}

static void keep_state(Ledger *self, Stack *stack, const Result *result)
{
    stacks_add_state(STORE_OF(self), stack, ((const JobResult *)result->payload)->state);
}

static void begin_plan(Ledger *self, Id operation_id, const Plan *marks)
{
    plans_begin(STORE_OF(self), operation_id, marks);
}

static void finish_plan(Store *store, const Task *task, Plan plan)
{
    g_autoptr(GBytes) files = NULL;
    g_autoptr(GBytes) rest = saved_plan_without_files(plan.saved_plan, &files);
    plan.saved_plan = rest;
    plans_finish(store, &plan);
    if (files)
        plans_add_files(store, task, files);
}

static void keep_findings(const StoreLedger *ledger, const Task *task, const JobResult *found,
                          bool is_approvable)
{
    g_autoptr(json_t) changes = json_deep_copy(found->changes);
    g_autoptr(json_t) instance =
        json_pack("{ss ss ss}", "stack_domain_id", task->account_id, "account_name",
                  task->account_name, "region", task->region);
    digests_put(changes, instance);
    /* Plans are grouped when they are shown. The stored shape says only that there are changes. */
    char *shape = json_array_size(changes) ? "changes" : NULL;
    finish_plan(ledger->store, task,
                (Plan){task->id, .shape = shape, .destructive = changes_are_destructive(changes),
                       .changes = changes, .is_approvable = is_approvable,
                       .saved_plan = is_approvable ? found->plan : NULL, .items = found->items,
                       .warnings = found->warnings});
}

static void keep_check(const StoreLedger *ledger, const Operation *operation, const Task *task,
                       const JobResult *job, Keeping keeping)
{
    g_autoptr(Instance) instance =
        instances_find_briefly(ledger->store, operation->set_id, PLACE_OF(task));
    if (keeping == KEEP_FAILED_CHECK) {
        if (instance)
            stacks_note_failed_check(ledger->store, instance->stack.id, operation->id);
        return;
    }
    bool repeats =
        instance && keeping == KEEP_DRIFT_OR_EARLIER && json_array_size(job->changes) == 0;
    g_autoptr(Task) finding =
        repeats ? tasks_find(ledger->store, instance->stack.finding_id, PLACE_OF(task)) : NULL;
    g_autoptr(json_t) earlier = finding ? plans_changes(ledger->store, finding->id) : NULL;
    JobResult found = *job;
    found.changes = earlier ? earlier : job->changes;
    keep_findings(ledger, task, &found, false);
    if (instance && found.changes)
        stacks_note_drift(ledger->store, instance->stack.id,
                          repeats || json_array_size(found.changes) > 0 ? operation->id : 0);
}

static void keep_plan(Ledger *self, const Operation *operation, const Task *task,
                      const Result *result, Keeping keeping)
{
    const StoreLedger *ledger = (StoreLedger *)self;
    if (keeping == KEEP_FORGETTING) {
        g_autoptr(json_t) changes = json_pack("[{ss ss ss s[]}]", "address", "the whole stack",
                                              "type", "stack", "action", "forget", "attributes");
        keep_findings(ledger, task, &(JobResult){.changes = changes}, false);
        return;
    }
    const JobResult *job = result->payload;
    if (keeping == KEEP_CHECKED) {
        Plan plan = {task->id, "", "", .saved_plan = operation->preview ? NULL : job->plan,
                     .warnings = job->warnings};
        plans_begin(ledger->store, operation->id, &plan);
        finish_plan(ledger->store, task, plan);
    } else if (keeping == KEEP_PLAN) {
        keep_findings(ledger, task, job, true);
    } else {
        keep_check(ledger, operation, task, job, keeping);
    }
}

static void discard_plans(Ledger *self, const char *operation_uuid)
{
    plans_discard(STORE_OF(self), operation_uuid);
}

void ledger_bind_results(Ledger *ledger)
{
    ledger->plan = get_plan;
    ledger->saved_plan = saved_plan;
    ledger->plan_counts = plan_counts;
    ledger->state_mark = state_mark;
    ledger->warnings = warnings;
    ledger->keep_log = keep_log;
    ledger->keep_state = keep_state;
    ledger->begin_plan = begin_plan;
    ledger->keep_plan = keep_plan;
    ledger->discard_plans = discard_plans;
}
