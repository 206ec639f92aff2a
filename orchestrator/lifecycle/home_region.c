#include "lifecycle/home_region.h"

#include "support/list.h"

#define ITS_HOME "The account's instance in the home region "

bool home_is_at(const Guards *guards, Place place)
{
    return g_str_equal(guards->home_region, place.region);
}

static bool is_ordered(const Run *run)
{
    return *run->guards.home_region && !run_only_reads(run) && !run->does->forgets;
}

static Place home_of(const Guards *guards, Place place)
{
    return (Place){place.account_id, guards->home_region};
}

bool home_binds(Ledger *ledger, const StackSet *set, Id operation_id, Id other_id)
{
    Guards guards = ledger->guards(ledger, set, NULL);
    return *guards.home_region &&
           (ledger->share_an_account(ledger, operation_id, guards.home_region, other_id) ||
            ledger->share_an_account(ledger, other_id, guards.home_region, operation_id));
}

int home_order_regions(const Run *run, GPtrArray *tallies)
{
    for (guint i = 0; is_ordered(run) && i < tallies->len; i++) {
        if (!g_str_equal(((RegionTally *)tallies->pdata[i])->region, run->guards.home_region))
            continue;
        g_ptr_array_insert(tallies, run->does->removes ? -1 : 0,
                           g_ptr_array_steal_index(tallies, i));
        return run->does->removes ? (int)tallies->len - 1 : 1;
    }
    return 0;
}

static bool is_sound(const Instance *home)
{
    return home->stack.good_inputs_id && home->stack.last_attempt_ok && !home->stack.deleting &&
           !home->failed_operation_id && !home->dormant && home->status != INSTANCE_INOPERABLE;
}

/* Whether the home instance is as its task would leave it, so that the others need not wait. */
static bool has_it_already(const Run *run, const Task *task, const Instance *home)
{
    Ledger *ledger = run->ledger;
    if (!home || !is_sound(home))
        return false;
    const char *preview = run->operation->preview;
    g_autoptr(Plan) plan = preview ? ledger->saved_plan(ledger, preview, PLACE_OF(task)) : NULL;
    return plan ? !plan->shape
                : g_strcmp0(ledger->inputs(ledger, task->inputs_id).hash, home->stack.good_hash) ==
                      0;
}

HomeRole home_role(const Run *run, const Task *task, const Instance *instance)
{
    if (!is_ordered(run))
        return HOME_UNORDERED;
    bool is_home = home_is_at(&run->guards, PLACE_OF(task));
    if (run->does->removes)
        return is_home ? HOME_FOLLOWS : HOME_LEADS;
    /* If it led, it would take a canary's place and try nothing. */
    return !is_home                              ? HOME_FOLLOWS
           : has_it_already(run, task, instance) ? HOME_UNORDERED
                                                 : HOME_LEADS;
}

static bool stands_in_for_home(const Run *run, const char *region)
{
    g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, run->operation->id);
    FOR_EACH (const RegionTally, tally, tallies)
        if (tally->total > 0 && !g_str_equal(tally->region, run->guards.home_region))
            return g_str_equal(tally->region, region);
    return false;
}

guint32 home_wave_mask(const Run *run, Place place)
{
    Ledger *ledger = run->ledger;
    guint32 own = ledger->wave_mask(ledger, run->operation, place);
    guint32 of_home = is_ordered(run) && run->does->removes
                          ? ledger->wave_mask(ledger, run->operation, home_of(&run->guards, place))
                          : 0;
    return (of_home & ~own) && stands_in_for_home(run, place.region) ? own | of_home : own;
}

static const char *find_shortfall(Ledger *ledger, const StackSet *set, const Instance *home,
                                  int revision)
{
    if (!home)
        return "The account has no instance in the home region, and that comes first. 'stackfan "
               "instances create' makes it.";
    if (home->region_disabled)
        return "The account has not enabled the home region, whose instance comes first.";
    if (!is_sound(home))
        return ITS_HOME "comes first, and has not finished a successful deployment.";
    return home->stack.good_revision < revision && ledger->would_change(ledger, set, revision, home)
               ? ITS_HOME "comes first, and lacks this revision. Deploy with it among the targets."
               : NULL;
}

const char *home_shortfall(Ledger *ledger, const StackSet *set, const Guards *guards, Place place,
                           int revision)
{
    if (!*guards->home_region || home_is_at(guards, place))
        return NULL;
    g_autoptr(Instance) home = ledger->instance(ledger, set->id, home_of(guards, place));
    return find_shortfall(ledger, set, home, revision);
}

bool home_is_disabled(Ledger *ledger, const StackSet *set, const Guards *guards, Place place)
{
    if (!*guards->home_region || home_is_at(guards, place))
        return false;
    g_autoptr(Instance) home = ledger->instance(ledger, set->id, home_of(guards, place));
    return home && home->region_disabled;
}

static const char *obstacle_to_apply(const Run *run, const Task *task, const Instance *instance,
                                     bool starting)
{
    Ledger *ledger = run->ledger;
    Place place = home_of(&run->guards, PLACE_OF(task));
    g_autoptr(Task) first = ledger->task_at(ledger, run->operation->id, place);
    if (first && first->status == TASK_WAITING && !starting)
        return NULL;
    if (first && (first->status == TASK_FAILED || first->status == TASK_CANCELLED))
        return ITS_HOME "comes first, and has failed or was cancelled.";
    g_autoptr(Instance) home = ledger->instance(ledger, run->set->id, place);
    if (first && cause_postpones(first->cause) && has_it_already(run, first, home))
        return NULL;
    if (first && !task_is_finished(first->status))
        return has_it_already(run, first, home) ? NULL
                                                : ITS_HOME
                   "comes first, and is in a later wave. Deploy with other waves.";
    /* A targeted apply never leaves the home with a whole deployment. */
    if (run->operation->partial && first && first->status == TASK_COMPLETE)
        return NULL;
    /* What only repairs an instance or takes it back brings nothing that the home must have. */
    if (!run->does->advances && instance->stack.good_inputs_id)
        return NULL;
    bool is_done = first && first->status != TASK_SKIPPED;
    const char *shortfall = find_shortfall(
        ledger, run->set, home, is_done ? 0 : ledger->inputs(ledger, task->inputs_id).revision);
    bool was_passed_over = first && !is_done && g_strcmp0(first->cause, CAUSE_SUPERSEDED) != 0;
    return !shortfall && was_passed_over ? ITS_HOME "comes first, and was skipped." : shortfall;
}

const char *home_obstacle(const Run *run, const Task *task, const Instance *instance, bool starting)
{
    if (!is_ordered(run))
        return NULL;
    bool is_home = home_is_at(&run->guards, PLACE_OF(task));
    if (!run->does->removes)
        return is_home ? NULL : obstacle_to_apply(run, task, instance, starting);
    return is_home && starting &&
                   run->ledger->count_in_account(run->ledger, run->set->id, task->account_id) > 1
               ? "It is the account's home instance, and goes last. The account still has others."
               : NULL;
}

bool home_is_postponed(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(GPtrArray) tallies = ledger->tallies(ledger, run->operation->id);
    FOR_EACH (const RegionTally, tally, tallies) {
        Place place = {task->account_id, tally->region};
        g_autoptr(Task) first = home_is_at(&run->guards, place) != run->does->removes
                                    ? ledger->task_at(ledger, run->operation->id, place)
                                    : NULL;
        if (first && cause_postpones(first->cause))
            return true;
    }
    return false;
}
