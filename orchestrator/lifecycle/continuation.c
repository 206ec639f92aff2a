#include "lifecycle/continuation.h"

#include "lifecycle/samples.h"
#include "lifecycle/staging.h"

bool task_is_live(const Task *task)
{
    return task && (task->status == TASK_WAITING || task->status == TASK_UNCHANGED);
}

char *change_content(const Run *run, const Task *task, const Instance *instance)
{
    if (run->does->removes)
        return g_strdup(instance->stack.uuid);
    InputsMark inputs = run->ledger->inputs(run->ledger, task->inputs_id);
    /* A replacement or a targeted apply is a change of its own, even with the same inputs. */
    if (run->operation->partial || run->operation->replaces)
        return g_strdup_printf("%s:%" G_GINT64_FORMAT, inputs.hash, task->as_of);
    return g_strdup(inputs.hash);
}

/* Whether the instance is to be caught up by an operation of the change. */
static bool is_owed_by(Ledger *ledger, const Change *change, const Instance *instance)
{
    g_autoptr(Operation) owing = instance && instance->catch_up_id
                                     ? ledger->operation_by_id(ledger, instance->catch_up_id)
                                     : NULL;
    return owing && owing->change_id == change->id;
}

/* Whether the operation's jobs bring only what the change is for. It then shares its canaries with
 * the instances that are to be caught up, or each part would be its own canary. */
static bool brings_a_part(const Run *run, const Change *change)
{
    Ledger *ledger = run->ledger;
    const Operation *operation = run->operation;
    if (operation->repeats && operation->change_id == change->id)
        return true;
    if (!change->overrides || run->does->overrides)
        return false;
    EACH_RECORD (const Task, task, ledger, waiting_tasks, operation->id) {
        g_autoptr(Instance) instance = run_instance(run, task);
        g_autoptr(Member) member = ledger->member(ledger, change->id, PLACE_OF(task));
        g_autofree char *content = instance ? change_content(run, task, instance) : NULL;
        if (!is_owed_by(ledger, change, instance) &&
            !(member && g_strcmp0(member->content, content) == 0))
            return false;
    }
    return true;
}

/* What an operation has in common with an earlier change. */
typedef struct {
    bool brings_a_part;
    Samples jobs; /* the inputs of its waiting tasks, if it is an operation that catches up */
} Sharing;

static Sharing sharing_with(const Run *run, const Change *change)
{
    Sharing sharing = {.brings_a_part = brings_a_part(run, change)};
    if (change->overrides && run->operation->catches_up)
        EACH_RECORD (const Task, task, run->ledger, waiting_tasks, run->operation->id)
            samples_add(run->ledger, &sharing.jobs, task->inputs_id);
    return sharing;
}

/* Whether the instance is to be caught up with new overrides that none of the jobs has. */
static bool lacks_a_canary(const Run *run, const Instance *instance, const Samples *jobs)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Task) owed = jobs->count && instance->catch_up_id
                               ? ledger->task_at(ledger, instance->catch_up_id, PLACE_OF(instance))
                               : NULL;
    return owed && owed->inputs_id &&
           !samples_have_new_overrides(ledger, jobs, instance->stack.good_inputs_id,
                                       owed->inputs_id);
}

/* Whether the member stays in the earlier change. It does if it waits for overrides that this
 * operation does not bring it, since this operation's checks cannot prove those. */
static bool stays_behind(const Run *run, const Change *earlier, const Member *member,
                         const Sharing *sharing)
{
    Ledger *ledger = run->ledger;
    if (!earlier->overrides || earlier->cleared || member->state == MEMBER_REACHED ||
        !member->content)
        return false;
    g_autoptr(Task) task = ledger->task_at(ledger, run->operation->id, PLACE_OF(member));
    g_autoptr(Instance) instance = ledger->instance(ledger, run->set->id, PLACE_OF(member));
    if (task && instance && run_finds_newer_overrides(run, task, instance))
        return true;
    if (!task && instance && member->state == MEMBER_PENDING &&
        lacks_a_canary(run, instance, &sharing->jobs))
        return true;
    /* The checks of the operation that it catches up were to count for every member. */
    if (run->operation->catches_up && run->operation->change_id == earlier->id)
        return false;
    /* A canary whose job failed with those overrides joins the new change, and blocks its wave. */
    return instance && !task_is_live(task) &&
           !(sharing->brings_a_part && is_owed_by(ledger, earlier, instance)) &&
           (member->state == MEMBER_PENDING ||
            (instance->stack.last_attempt_ok &&
             has_undeployed_overrides(ledger, run->set->id, instance)));
}

/* Whether carrying the change on would let this operation's checks count for members that stay
 * behind. */
static bool leaves_overrides_behind(const Run *run, const Change *change)
{
    Ledger *ledger = run->ledger;
    if (change->passed || !change->overrides)
        return false;
    Sharing sharing = sharing_with(run, change);
    EACH_RECORD (const Member, member, ledger, members, change->id) {
        g_autoptr(Instance) instance =
            stays_behind(run, change, member, &sharing)
                ? ledger->instance(ledger, run->set->id, PLACE_OF(member))
                : NULL;
        if (instance && (has_undeployed_overrides(ledger, run->set->id, instance) ||
                         lacks_a_canary(run, instance, &sharing.jobs)))
            return true;
    }
    return false;
}

/* Whether the operation brings any place something that the change did not. */
static bool alters(const Run *run, const Change *change)
{
    Ledger *ledger = run->ledger;
    if (change->revision != run->operation->revision ||
        !g_str_equal(change->waves, run->operation->waves))
        return true;
    EACH_RECORD (const Task, task, ledger, tasks, run->operation->id) {
        /* Overrides are recorded even where the task is skipped. */
        bool counts = task_is_live(task) ||
                      (run->does->overrides && task->inputs_id && !run->operation->repeats);
        g_autoptr(Instance) instance = counts ? run_instance(run, task) : NULL;
        g_autoptr(Member) member =
            instance ? ledger->member(ledger, change->id, PLACE_OF(task)) : NULL;
        g_autofree char *content = instance ? change_content(run, task, instance) : NULL;
        if (member && member->content && !g_str_equal(member->content, content))
            return true;
        /* Any other value than the revision's own is new to the change, and has passed no wave. */
        bool is_unknown =
            instance && !(member && member->content) && task->status != TASK_UNCHANGED;
        Id good = instance ? instance->stack.good_inputs_id : 0;
        if (is_unknown && (change->cleared || run->does->removes ||
                           !ledger->same_overrides(ledger, good, task->inputs_id)))
            return true;
    }
    return false;
}

static bool is_through(const Run *run, const Change *earlier, const Member *member)
{
    if (member->state != MEMBER_REACHED || member->wave < 0)
        return false;
    return (earlier->passed >> member->wave & 1) ||
           (g_str_equal(earlier->waves, run->change->waves) &&
            !run->guards.waves[member->wave].is_stage);
}

/* Takes over the earlier change's members. Those that have passed their wave have nothing left to
   prove. */
static void absorb(const Run *run, Change *earlier)
{
    Ledger *ledger = run->ledger;
    Change *change = run->change;
    bool is_same_revision = earlier->revision == change->revision;
    bool keeps_members = !earlier->cleared || (earlier->owed && is_same_revision);
    Sharing sharing = sharing_with(run, earlier);
    bool any_stays = false;
    EACH_RECORD (Member, member, ledger, members, earlier->id) {
        g_autoptr(Member) twin = ledger->member(ledger, change->id, PLACE_OF(member));
        member->awaits_canary &= g_str_equal(earlier->waves, change->waves);
        member->awaits_canary |= twin && twin->awaits_canary;
        /* It may lose its place in the first wave, and then needs a canary like any other. */
        member->awaits_canary |= earlier->overrides && !earlier->passed && member->wave == 0 &&
                                 member->state == MEMBER_PENDING &&
                                 g_str_equal(earlier->waves, change->waves);
        bool stays = stays_behind(run, earlier, member, &sharing);
        bool is_canary = member->state != MEMBER_PENDING && !is_through(run, earlier, member);
        /* A place stays the canary though it never got a later revision, or a repeated request. */
        bool would_hide_canary =
            member->state == MEMBER_PENDING && twin && twin->state != MEMBER_PENDING &&
            (earlier->revision > change->revision || twin->state == MEMBER_TRIED ||
             g_strcmp0(member->content, twin->content) == 0);
        any_stays |= stays;
        g_autoptr(Task) task =
            stays ? ledger->task_at(ledger, run->operation->id, PLACE_OF(member)) : NULL;
        if ((!stays || is_canary || task_is_live(task)) && keeps_members && !would_hide_canary &&
            !is_through(run, earlier, member))
            ledger->save_member(ledger, change->id, member);
        /* The earlier change keeps its canaries too. Otherwise each request would choose a new one.
         */
        if (!stays && !is_canary)
            ledger->delete_member(ledger, earlier->id, PLACE_OF(member));
    }
    change->overrides |= earlier->overrides && !earlier->cleared;
    change->outputs |= earlier->outputs && !earlier->cleared;
    if (!earlier->cleared && g_str_equal(earlier->waves, change->waves)) {
        change->owed |= earlier->owed;
        change->own_waves |= earlier->own_waves && earlier->overrides;
    }
    earlier->passed = 0;
    if (any_stays)
        ledger->save_change(ledger, earlier);
    else if (is_same_revision)
        ledger->delete_change(ledger, earlier->id);
    else
        staging_retire(ledger, earlier);
}

/* Whether the operation brings nothing that any of its members still lacks. */
static bool has_nothing_to_add(const Run *run, const Change *change)
{
    Ledger *ledger = run->ledger;
    /* Its canaries may have the same overrides, and so take up room in the first wave. */
    if (change->overrides && (change->owed & 1) && !change->cleared &&
        ledger->change_touches(ledger, change->id, run->operation->id))
        return false;
    EACH_RECORD (const Member, member, ledger, members, change->id) {
        g_autoptr(Task) task = member->state == MEMBER_REACHED
                                   ? NULL
                                   : ledger->task_at(ledger, run->operation->id, PLACE_OF(member));
        if (task_is_live(task))
            return false;
    }
    return change->id != run->operation->change_id;
}

/* Drops the changes that the operation must leave alone: those that another operation has in hand,
 * and those to which it adds nothing. */
static void narrow(const Run *run, GPtrArray *related)
{
    const Operation *operation = run->operation;
    int of_its_revision = 0;
    FOR_EACH (const Change, change, related)
        of_its_revision += change->revision == operation->revision;
    for (guint i = related->len; i-- > 0;) {
        const Change *change = related->pdata[i];
        int is_one = change->revision == operation->revision;
        if (staging_is_driven_by_another(run->ledger, change, operation->id) ||
            (of_its_revision > is_one && has_nothing_to_add(run, change))) {
            of_its_revision -= is_one;
            g_ptr_array_remove_index(related, i);
        }
    }
}

void change_record_unstarted(const Run *run)
{
    Ledger *ledger = run->ledger;
    const Operation *operation = run->operation;
    /* A withdrawn revision keeps its request's waves, since a rollback can still go to it. */
    bool keeps_revision =
        operation->proposed_revision && (!operation->withdrawn || operation->own_waves);
    if (!operation->accepted || operation->repeats || !operation->waves ||
        !(keeps_revision || run->does->overrides))
        return;
    Change change = {.set_id = run->set->id,
                     .revision = operation->revision,
                     .waves = operation->waves,
                     .own_waves = operation->own_waves};
    /* What has stopped a targeted apply must stop the whole revision, even once its canaries go. */
    if (operation->partial && run->change && !run->change->cleared)
        change.owed = run->change->owed;
    if (keeps_revision)
        ledger->save_change(ledger, &change);
    EACH_RECORD (const Task, task, ledger, tasks, operation->id) {
        g_autoptr(Instance) instance =
            run->does->overrides && task->inputs_id ? run_instance(run, task) : NULL;
        if (!instance || (instance->stack.good_inputs_id &&
                          !has_undeployed_overrides(ledger, run->set->id, instance)))
            continue;
        if (!change.overrides) {
            change.overrides = true;
            ledger->save_change(ledger, &change);
        }
        g_autofree char *content = change_content(run, task, instance);
        ledger->save_member(ledger, change.id,
                            &(Member){0, task->account_id, task->region, content, .wave = -1});
    }
}

bool change_take_up(Run *run)
{
    Ledger *ledger = run->ledger;
    Operation *operation = run->operation;
    g_autoptr(GPtrArray) related = staging_related(ledger, run->set, operation);
    narrow(run, related);
    bool carries_on = related->len == 1 && !alters(run, related->pdata[0]) &&
                      !leaves_overrides_behind(run, related->pdata[0]);
    g_clear_pointer(&run->change, change_free);
    Change begun = {.set_id = run->set->id,
                    .removes = run->does->removes,
                    .partial = operation->partial,
                    .revision = operation->revision,
                    .waves = carries_on ? NULL : g_strdup(operation->waves)};
    run->change =
        carries_on ? g_ptr_array_steal_index(related, 0) : g_memdup2(&begun, sizeof begun);
    run->change->overrides |= run->does->overrides;
    run->change->own_waves |= operation->own_waves;
    run->change->owed = run->change->cleared ? 0 : run->change->owed;
    ledger->save_change(ledger, run->change);
    FOR_EACH (Change, earlier, related)
        absorb(run, earlier);
    operation->change_id = run->change->id;
    return carries_on;
}
