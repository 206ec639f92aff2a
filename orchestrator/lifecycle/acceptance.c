#include "lifecycle/acceptance.h"

#include "lifecycle/approval.h"
#include "lifecycle/catch_up.h"
#include "lifecycle/queue.h"
#include "lifecycle/revisions.h"
#include "lifecycle/skips.h"
#include "lifecycle/staging.h"

/* Without an organization, an account is taken to be where it was at the request. */
static bool has_moved(Ledger *ledger, const Operation *operation, const Task *task)
{
    return ledger->knows_organization(ledger) &&
           skip_for_move(operation, task, ledger->coverage(ledger, operation, PLACE_OF(task)));
}

bool acceptance_create(Ledger *ledger, const Operation *operation, const Task *task)
{
    if (!operation_traits(operation)->creates || operation->repeats || !task->inputs_id ||
        g_strcmp0(ledger->inactivity(ledger, task->account_id), CAUSE_DEPARTED) == 0 ||
        has_moved(ledger, operation, task))
        return false;
    g_autoptr(Instance) earlier = ledger->left_behind(ledger, operation->set_id, PLACE_OF(task));
    ledger->add_instance(ledger, operation, task, earlier ? earlier->stack.id : 0);
    /* Anything may have happened to a retained stack, so it is never skipped as unchanged. */
    if (earlier) {
        earlier->stack.last_attempt_ok = false;
        ledger->save_stack(ledger, &earlier->stack);
    }
    return true;
}

/* Records the account's name and place on the instance, and returns whether that changed anything.
 * An instance outside the scope keeps its old OUs and placement, so that auto-deploy still sees a
 * leaver. */
static bool note_account(const KindTraits *does, const Task *task, Instance *instance)
{
    bool in_scope = task->coverage & COVERED_BY_SCOPE;
    const char *units = in_scope && !does->removes ? task->units : instance->units;
    const char *placement = task->placement && (in_scope || does->removes || does->follows_org)
                                ? task->placement
                                : instance->placement;
    bool differs = !g_str_equal(instance->account_name, task->account_name) ||
                   !g_str_equal(instance->units, units) ||
                   g_strcmp0(instance->placement, placement) != 0;
    if (differs) {
        string_replace(&instance->account_name, task->account_name);
        string_replace(&instance->units, units);
        string_replace(&instance->placement, placement);
    }
    return differs;
}

/* Returns whether it changed the instance's overrides. */
static bool write_instance(Ledger *ledger, const Operation *operation, const Task *task,
                           bool was_empty)
{
    const KindTraits *does = operation_traits(operation);
    g_autoptr(Instance) instance =
        was_empty ? NULL : ledger->instance(ledger, operation->set_id, PLACE_OF(task));
    bool changed = !instance && acceptance_create(ledger, operation, task);
    /* Screening fails the task of an instance that cannot be read. */
    g_autofree char *damage = ledger->damage(ledger);
    if (!instance || damage || skip_as_superseded(operation, task, instance))
        return changed;
    /* A later request that was accepted first runs after this one, so its overrides stay. */
    bool overrides = does->overrides && task->inputs_id && instance->changed_by <= operation->id &&
                     !has_moved(ledger, operation, task);
    if (overrides) {
        changed = ledger->set_overrides(ledger, operation, instance, task->inputs_id);
        instance->changed_by = MAX(instance->changed_by, task->as_of);
        instance->catch_up_id = 0;
    }
    if (note_account(does, task, instance) || overrides)
        ledger->save_instance(ledger, instance);
    return changed;
}

/* Later requests for the same places made their tasks from the old overrides, so they lapse. */
static void overtake_others(Ledger *ledger, const Operation *operation)
{
    g_autoptr(GPtrArray) others = ledger->unfinished(ledger, operation->set_id);
    FOR_EACH (const Operation, other, others)
        if (other->id > operation->id && !other->accepted && !operation_only_reads(other) &&
            operation_traits(other)->advances &&
            ledger->share_a_place(ledger, operation->id, other->id))
            ledger->mark_overtaken(ledger, other->id);
}

/* Writes the instances of at most `limit` tasks past `after`, and records where to go on. */
static void write_instances(Ledger *ledger, const Operation *operation, Id after, int limit)
{
    bool was_empty = ledger->count_instances(ledger, operation->set_id, 1) == 0;
    bool changed = false;
    Id last = 0;
    g_auto(Cursor) cursor = {ledger, ledger->waiting_tasks, operation->id, .after = after};
    for (const Task *task = NULL; limit > 0 && (task = cursor_next(&cursor)); limit--) {
        changed |= write_instance(ledger, operation, task, was_empty);
        last = task->id;
    }
    if (after || limit == 0)
        ledger->save_accepted_up_to(ledger, operation->id, limit == 0 ? last : 0);
    if (changed)
        overtake_others(ledger, operation);
}

bool acceptance_continue(Ledger *ledger, Id set_id)
{
    Id after = 0;
    g_autoptr(Operation) operation = ledger->being_accepted(ledger, set_id, &after);
    if (operation)
        write_instances(ledger, operation, after, ledger->page_size);
    return operation != NULL;
}

void acceptance_complete(Ledger *ledger, Id set_id)
{
    while (acceptance_continue(ledger, set_id))
        continue;
}

char *acceptance_lapse(Ledger *ledger, const StackSet *set, const Operation *operation)
{
    const KindTraits *does = operation_traits(operation);
    g_autoptr(Operation) stored = ledger->operation(ledger, operation->uuid);
    if (stored && stored->overtaken)
        return g_strdup("another request has changed its instances' overrides");
    bool rests_on_revision = operation->revision && !does->follows_org;
    if (rests_on_revision && set->latest_revision != operation->base_revision &&
        set->latest_revision != operation->revision)
        return g_strdup_printf("the set has gone from revision %d to %d", operation->base_revision,
                               set->latest_revision);
    g_autofree char *cycle = operation->proposed_revision
                                 ? revision_find_cycle(ledger, set, operation->proposed_revision)
                                 : NULL;
    return cycle ? g_strconcat("the sets would depend on each other in a cycle: ", cycle, NULL)
                 : NULL;
}

static void accept(Ledger *ledger, StackSet *set, Operation *operation)
{
    const KindTraits *does = operation_traits(operation);
    /* An automatic rollback leaves the set alone once a later request has revised it. */
    if (set->latest_revision != operation->base_revision)
        operation->proposed_revision = 0;
    if (operation->proposed_revision)
        revision_make_latest(ledger, set, operation->proposed_revision);
    bool writes = !operation->repeats && (does->advances || does->removes);
    if (operation_changes_scope(operation))
        ledger->save_scope(ledger, operation, does->creates);
    if (operation->kind == KIND_LOOSEN)
        ledger->save_guards(ledger, operation);
    operation->accepted = true;
    ledger->save_operation(ledger, operation);
    if (writes)
        write_instances(ledger, operation, 0,
                        queue_has_no_rival(ledger, operation) ? ledger->page_size : G_MAXINT);
}

/* Auto-deploy acts on each change of an account once, even if it is then refused. */
static void note_acted_on(Ledger *ledger, const Operation *operation)
{
    EACH_RECORD (const Task, task, ledger, waiting_tasks, operation->id) {
        g_autoptr(Instance) instance = ledger->instance(ledger, operation->set_id, PLACE_OF(task));
        if (!instance)
            continue;
        string_replace(&instance->placement, task->placement);
        instance->dormant = false;
        ledger->save_instance(ledger, instance);
    }
}

char *acceptance_submit(Ledger *ledger, Operation *operation)
{
    /* An approval may have begun one since this request read the set. */
    acceptance_complete(ledger, operation->set_id);
    g_autoptr(StackSet) set = ledger->set(ledger, operation->set_id);
    if (!set || operation_only_reads(operation))
        return NULL;
    staging_choose(ledger, set, operation);
    if (operation_traits(operation)->follows_org && !operation->retry_of)
        note_acted_on(ledger, operation);
    if (operation->catches_up)
        catch_up_note_request(ledger, operation);
    char *note = staging_describe_bypass(ledger, set, operation);
    bool is_approved =
        !approval_comes_first(ledger, set, operation) && !queue_awaits_guards(ledger, operation);
    g_autofree char *lapse = is_approved ? acceptance_lapse(ledger, set, operation) : NULL;
    if (is_approved && !lapse)
        accept(ledger, set, operation);
    return note;
}

bool acceptance_accept(Run *run)
{
    if (run->operation->accepted || run_only_reads(run))
        return true;
    run_reload_set(run);
    g_autofree char *lapse = acceptance_lapse(run->ledger, run->set, run->operation);
    if (lapse)
        run_abort(run, "The request has lapsed, and changed nothing: %s. Ask for it again.", lapse);
    else
        accept(run->ledger, run->set, run->operation);
    run->may_be_accepting = !lapse;
    return !lapse;
}

/* Whether an instance in an active account is on `revision`. For 0, any revision counts. */
static bool any_left_as_it_was(const Run *run, int revision)
{
    EACH_RECORD (const Instance, instance, run->ledger, instances, run->set->id)
        if ((!revision || instance->stack.good_revision == revision) &&
            !run->ledger->inactivity(run->ledger, instance->account_id))
            return true;
    return false;
}

/* A rollback has reached nobody if no job of it ran, and some instance is still on the revision
 * that it was to undo. */
static bool reached_nobody(const Run *run)
{
    const Operation *operation = run->operation;
    if (!run->does->restores)
        return !operation->reached && any_left_as_it_was(run, 0);
    g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, operation->id);
    RegionTally sum = region_tally_sum(tallies);
    bool ran = sum.counts[TASK_COMPLETE] + sum.counts[TASK_FAILED] > 0 ||
               (operation->reached && sum.counts[TASK_CANCELLED] > 0);
    return !ran && any_left_as_it_was(run, operation->base_revision);
}

/* Whether another accepted operation deploys the revision too. */
static bool is_relied_on(const Run *run)
{
    g_autoptr(GPtrArray) others = run->ledger->unfinished(run->ledger, run->set->id);
    FOR_EACH (Operation, other, others)
        if (other->id != run->operation->id && other->accepted && !operation_only_reads(other) &&
            other->revision == run->operation->proposed_revision)
            return true;
    return false;
}

static bool is_in_use(const Run *run)
{
    int revision = run->operation->proposed_revision;
    EACH_RECORD (const Instance, instance, run->ledger, instances, run->set->id)
        if (instance->stack.good_revision == revision)
            return true;
    return false;
}

static bool is_current(const Run *run, const Instance *instance)
{
    Ledger *ledger = run->ledger;
    const Stack *stack = &instance->stack;
    if (!stack->last_attempt_ok || !stack->good_inputs_id ||
        has_undeployed_overrides(ledger, run->set->id, instance) ||
        ledger->would_change(ledger, run->set, run->set->latest_revision, instance))
        return false;
    Task deployed = {.account_id = instance->account_id,
                     .region = instance->region,
                     .inputs_id = stack->good_inputs_id};
    FreshInputs today = ledger->fresh_inputs(ledger, run->set, &deployed, INPUTS_OF_TODAY);
    g_free(today.obstacle);
    return today.id == stack->good_inputs_id;
}

/* After a revision is withdrawn, an instance that never got its turn is up to date again. */
static void restore_statuses(const Run *run)
{
    Ledger *ledger = run->ledger;
    EACH_RECORD (Instance, instance, ledger, instances, run->set->id) {
        if (instance->latest_operation_id != run->operation->id ||
            instance->status != INSTANCE_CANCELLED || instance->dormant ||
            !is_current(run, instance))
            continue;
        instance->status = INSTANCE_COMPLETE;
        instance->unsettled = false;
        g_clear_pointer(&instance->status_message, g_free);
        ledger->save_instance(ledger, instance);
    }
    g_free(ledger->damage(ledger));
}

char *acceptance_settle(Run *run)
{
    Ledger *ledger = run->ledger;
    Operation *operation = run->operation;
    int proposed = operation->proposed_revision;
    int base = operation->base_revision;
    if (!operation->accepted || !proposed || run_only_reads(run))
        return NULL;
    /* A stand-alone stack shows its last template, whatever became of it. */
    bool goes_back = base && run->set->kind == SET_OF_INSTANCES &&
                     run->set->latest_revision == proposed && reached_nobody(run) &&
                     !catch_up_is_pending(ledger, operation->id) && !is_relied_on(run) &&
                     (run->does->restores || !is_in_use(run));
    g_autofree char *cycle = goes_back ? revision_find_cycle(ledger, run->set, base) : NULL;
    if (!goes_back || cycle) {
        revision_withdraw_between(ledger, run->set, proposed, base);
        return NULL;
    }
    operation->withdrawn = true;
    revision_make_latest(ledger, run->set, base);
    revision_withdraw_between(ledger, run->set, base, proposed);
    restore_statuses(run);
    return g_strdup_printf("Revision %d reached no instance, so the set stays on revision %d.",
                           proposed, base);
}
