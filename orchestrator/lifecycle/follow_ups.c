#include "lifecycle/follow_ups.h"

#include "lifecycle/acceptance.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/retries.h"
#include "lifecycle/revisions.h"
#include "model/rights.h"

/* A shallow copy that keeps the caller, targets and preferences. */
static Operation child_of(const Operation *parent, OperationKind kind)
{
    return (Operation){.set_id = parent->set_id,
                       .kind = kind,
                       .subject = kind,
                       .targets = parent->targets,
                       .preferences = parent->preferences,
                       .agencies = parent->agencies,
                       .caller_id = parent->caller_id,
                       .identity = parent->identity,
                       .requester = parent->requester,
                       .reason = parent->reason,
                       .provenance = parent->provenance,
                       .actor = parent->actor,
                       .schedule = parent->schedule,
                       .breaks_freezes = parent->breaks_freezes,
                       .origin = parent->uuid};
}

static void copy_task(Ledger *ledger, const Task *task, const Operation *child, Id inputs_id,
                      Id as_of)
{
    Task copy = *task;
    copy.operation_id = child->id;
    copy.inputs_id = inputs_id;
    copy.as_of = as_of;
    copy.inactivity = child->kind == KIND_PREVIEW ? task->inactivity : NULL;
    ledger->add_task(ledger, &copy);
}

void follow_up_with_preview(Run *run)
{
    Ledger *ledger = run->ledger;
    Operation *parent = run->operation;
    Operation draft = child_of(parent, KIND_PREVIEW);
    draft.subject = parent->kind;
    draft.revision = parent->revision;
    draft.proposed_revision = parent->proposed_revision;
    draft.proposal = parent->proposal;
    draft.repeats = parent->repeats;
    draft.retry_of = parent->retry_of;
    draft.skip_unchanged = parent->skip_unchanged;
    draft.force = parent->force;
    draft.partial = parent->partial;
    draft.replaces = parent->replaces;
    draft.upstream = parent->upstream;
    draft.review = parent->review;
    g_autoptr(Operation) preview = ledger->add_operation(ledger, &draft);
    if (!preview)
        return;
    EACH_RECORD (const Task, task, ledger, tasks, parent->id)
        copy_task(ledger, task, preview, task->inputs_id, task->as_of);
    parent->preview = g_strdup(preview->uuid);
}

static void submit(Run *run, Operation *child)
{
    run->operation->follow_up = g_strdup(child->uuid);
    g_free(acceptance_submit(run->ledger, child));
}

static void repair(Run *run)
{
    Ledger *ledger = run->ledger;
    Operation draft = child_of(run->operation, KIND_REPAIR);
    g_autoptr(Operation) child = ledger->plan_counts(ledger, run->operation->id).changing > 0
                                     ? ledger->add_operation(ledger, &draft)
                                     : NULL;
    if (!child)
        return;
    EACH_RECORD (const Task, task, ledger, tasks, run->operation->id) {
        g_autoptr(Plan) plan = ledger->plan(ledger, task->id);
        if (plan && plan->shape)
            copy_task(ledger, task, child, task->inputs_id, child->id);
    }
    submit(run, child);
}

/* The operations that worked on the same change: those that it retries, and
   those whose waves it carried on. */
static GPtrArray *earlier_attempts(const Run *run)
{
    Ledger *ledger = run->ledger;
    GPtrArray *attempts =
        run->change ? ledger->operations_of_change(ledger, run->change) : list_new(operation_free);
    /* Undoing a rollback would bring back what it took away. */
    for (guint i = attempts->len; i-- > 0;)
        if (operation_traits(attempts->pdata[i])->restores)
            g_ptr_array_remove_index(attempts, i);
    for (const char *uuid = run->operation->retry_of; uuid;) {
        Operation *earlier = ledger->operation(ledger, uuid);
        if (earlier)
            g_ptr_array_add(attempts, earlier);
        uuid = earlier ? earlier->retry_of : NULL;
    }
    return attempts;
}

/* The inputs that the task's instance goes back to, or 0 if it stays. One that never got its turn
   needs no job, but gets its status and overrides back. One that the operation created has nothing
   to go back to. */
static Id inputs_before(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Instance) instance = task->status == TASK_SKIPPED ? NULL : run_instance(run, task);
    if (!instance)
        return 0;
    bool is_own = task->operation_id == run->operation->id;
    if (run->operation->partial)
        return instance->stack.good_inputs_id;
    if (task->status != TASK_COMPLETE && task->status != TASK_UNCHANGED)
        return is_own ? instance->stack.good_inputs_id : 0;
    return is_own || task->inputs_id == instance->stack.good_inputs_id
               ? ledger->replaced_by(ledger, instance->stack.id, task->operation_id)
               : 0;
}

/* Adds a task to *child for each instance that `attempt` changed, and makes *child with the first.
 * The first task for a place wins, so call this for the earlier attempts before the failed
 * operation itself. */
static void undo(const Run *run, const Operation *attempt, const Operation *draft,
                 Operation **child)
{
    Ledger *ledger = run->ledger;
    EACH_RECORD (const Task, task, ledger, tasks, attempt->id) {
        Id inputs_id = inputs_before(run, task);
        if (inputs_id && !*child)
            *child = ledger->add_operation(ledger, draft);
        g_autoptr(Task) twin =
            inputs_id && *child ? ledger->task_at(ledger, (*child)->id, PLACE_OF(task)) : NULL;
        if (inputs_id && *child && !twin)
            copy_task(ledger, task, *child, inputs_id, run->operation->id);
    }
}

/* The revision that the set had before the change; or 0 if it is to stay as it is. */
static int revision_before(const Run *run, const GPtrArray *attempts)
{
    const Operation *failed = run->operation;
    int before = failed->proposed_revision ? failed->base_revision : 0;
    FOR_EACH (const Operation, attempt, attempts)
        if (!before && attempt->accepted && attempt->proposed_revision == failed->revision)
            before = attempt->base_revision;
    return run->set->latest_revision == failed->revision ? before : 0;
}

static char *roll_back(Run *run)
{
    Ledger *ledger = run->ledger;
    /* Someone who has only a part of the set undoes only this operation. */
    g_autofree char *limitation = ledger->denial(ledger, run->set, run->operation, EVERY_ACCOUNT);
    g_autoptr(GPtrArray) attempts = limitation ? g_ptr_array_new() : earlier_attempts(run);
    Operation draft = child_of(run->operation, KIND_AUTO_ROLLBACK);
    draft.skip_unchanged = true;
    draft.base_revision = run->set->latest_revision;
    draft.proposed_revision = revision_before(run, attempts);
    g_autofree char *cycle = draft.proposed_revision
                                 ? revision_find_cycle(ledger, run->set, draft.proposed_revision)
                                 : NULL;
    if (cycle)
        return g_strdup_printf("It is not rolled back, since the sets would then depend on each "
                               "other in a cycle: %s.",
                               cycle);
    g_autoptr(Operation) child = NULL;
    FOR_EACH (const Operation, attempt, attempts)
        if (attempt->id != run->operation->id)
            undo(run, attempt, &draft, &child);
    undo(run, run->operation, &draft, &child);
    if (child) {
        submit(run, child);
    } else if (draft.proposed_revision) {
        revision_make_latest(ledger, run->set, draft.proposed_revision);
        revision_withdraw_between(ledger, run->set, draft.proposed_revision, draft.base_revision);
    }
    return NULL;
}

char *follow_up_at_end(Run *run, Phase phase)
{
    const Operation *operation = run->operation;
    if (operation->kind == KIND_DRIFT_REPAIR && phase == PHASE_COMPLETE)
        repair(run);
    /* A second rollback would undo what later requests have deployed since the first. */
    return phase == PHASE_FAILED && operation->rollback_on_failure && operation->accepted &&
                   !retry_is_too_late(run->ledger, operation)
               ? roll_back(run)
               : NULL;
}
