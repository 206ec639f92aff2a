/* What jobs leave behind: logs, states and plans. A Result's payload is its JobResult, or NULL. */
#include "engine/ledger/ledger.h"
#include "model/digests.h"
#include "model/grouping.h"
#include "model/known_drift.h"
#include "model/remainder.h"
#include "store/instances.h"
#include "store/plans.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/text.h"
#include "targeting/restrictions.h"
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

static char *known_drift(Ledger *self, Id task_id)
{
    g_autoptr(json_t) known = plans_known_drift(STORE_OF(self), task_id);
    size_t count = json_array_size(known);
    g_autoptr(json_t) others = count ? plans_changes(STORE_OF(self), task_id) : NULL;
    if (count == 0)
        return NULL;
    g_autofree char *rest = json_array_size(others)
                                ? g_strdup_printf("%zu drifted", json_array_size(others))
                                : g_strdup("No drift");
    return g_strdup_printf("%s, apart from known drift in %zu resource%s", rest, count,
                           text_plural((gint64)count));
}

static bool is_remainder(Ledger *self, Id task_id, Id approved_id)
{
    g_autoptr(json_t) planned = plans_changes_with_digests(STORE_OF(self), task_id);
    g_autoptr(json_t) approved = plans_changes_with_digests(STORE_OF(self), approved_id);
    return !store_has_damage(STORE_OF(self)) && plan_is_remainder(planned, approved);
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

/* Returns the findings that count, and appends the others to `known`. */
static json_t *sort_out(StoreLedger *ledger, Id set_id, const Task *task, json_t *findings,
                        json_t *known)
{
    const RestrictionIndex *index = store_ledger_restrictions(ledger);
    g_autoptr(StackSet) set = json_array_size(findings) && restriction_index_mark(index)
                                  ? sets_get(ledger->store, set_id)
                                  : NULL;
    if (!set)
        return json_incref(findings);
    g_autoptr(GPtrArray) all = restriction_index_find(index, ledger->org, set, PLACE_OF(task));
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    FOR_EACH (Restriction, each, all)
        if (each->kind == RESTRICTION_KNOWN_DRIFT && !each->damage)
            g_ptr_array_add(rules, each);
    return known_drift_sort_out(findings, rules, known);
}

static void keep_check(StoreLedger *ledger, const Operation *operation, const Task *task,
                       const JobResult *job, Keeping keeping)
{
    g_autoptr(Instance) instance =
        instances_find_briefly(ledger->store, operation->set_id, PLACE_OF(task));
    if (keeping == KEEP_FAILED_CHECK) {
        if (instance)
            stacks_note_failed_check(ledger->store, instance->stack.id, operation->id);
        return;
    }
    g_autoptr(json_t) known = json_array();
    g_autoptr(json_t) counted = sort_out(ledger, operation->set_id, task, job->changes, known);
    bool repeats = instance && keeping == KEEP_DRIFT_OR_EARLIER && json_array_size(counted) == 0;
    g_autoptr(Task) finding =
        repeats ? tasks_find(ledger->store, instance->stack.finding_id, PLACE_OF(task)) : NULL;
    g_autoptr(json_t) earlier = finding ? plans_changes(ledger->store, finding->id) : NULL;
    g_autoptr(json_t) again = sort_out(ledger, operation->set_id, task, earlier, known);
    JobResult found = *job;
    found.changes = again ? again : counted;
    keep_findings(ledger, task, &found, false);
    if (json_array_size(known))
        plans_save_known_drift(ledger->store, task->id, known);
    bool has_drift = json_array_size(found.changes) > 0 || (repeats && !json_array_size(earlier));
    if (instance && found.changes)
        stacks_note_drift(ledger->store, instance->stack.id, has_drift ? operation->id : 0,
                          json_array_size(known) ? operation->id : 0);
}

static void keep_plan(Ledger *self, const Operation *operation, const Task *task,
                      const Result *result, Keeping keeping)
{
    StoreLedger *ledger = (StoreLedger *)self;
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
    } else if (keeping == KEEP_PLAN || keeping == KEEP_REPLANNED) {
        if (keeping == KEEP_REPLANNED)
            plans_begin(ledger->store, operation->id, &(Plan){task->id, "", .state_mark = ""});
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
    ledger->known_drift = known_drift;
    ledger->plan_is_remainder = is_remainder;
    ledger->keep_log = keep_log;
    ledger->keep_state = keep_state;
    ledger->begin_plan = begin_plan;
    ledger->keep_plan = keep_plan;
    ledger->discard_plans = discard_plans;
}
