#include "lifecycle/stages.h"

#include "lifecycle/continuation.h"
#include "lifecycle/frozen_canaries.h"
#include "lifecycle/members.h"
#include "lifecycle/overrides.h"
#include "lifecycle/revisions.h"
#include "lifecycle/staging.h"
#include "lifecycle/waves.h"
#include "support/text.h"

static int count_members(const Run *run, int wave, MemberState state)
{
    return run->ledger->count_members(run->ledger, run->change->id, wave, state);
}

static bool has_been_tried(const Run *run, int wave)
{
    return count_members(run, wave, MEMBER_REACHED) || count_members(run, wave, MEMBER_TRIED);
}

/* A bake or a health check says nothing unless some instance has the change. */
static bool can_be_judged(const Run *run, int wave)
{
    const Wave *guard = &run->guards.waves[wave];
    return guard->health || guard->bake_seconds ? count_members(run, wave, MEMBER_REACHED) > 0
                                                : has_been_tried(run, wave);
}

static bool has_passed(const Run *run, int wave)
{
    return !run->guards.waves[wave].is_stage || (run->change->passed >> wave & 1);
}

static bool has_failed(const Run *run, int wave)
{
    const Wave *guard = &run->guards.waves[wave];
    return guard->is_stage && count_members(run, wave, MEMBER_TRIED) > guard->tolerance;
}

static bool is_owed(const Run *run, int wave)
{
    return run->change->owed >> wave & 1;
}

/* The last wave in which a task waits, or -1. */
static int last_wave_with_work(const Run *run, int first)
{
    for (int wave = run->guards.wave_count; wave >= first; wave--)
        if (run->ledger->count_waiting(run->ledger, run->operation->id, wave, NULL))
            return wave;
    return -1;
}

/* The next wave that has work to do, checks still to pass, or members that must go before the
 * remaining work. If there is none, it returns the number after the last wave. */
static int next_wave(const Run *run, int after)
{
    int last = last_wave_with_work(run, after + 1);
    int wave = after + 1;
    while (wave <= run->guards.wave_count &&
           !run->ledger->count_waiting(run->ledger, run->operation->id, wave, NULL) &&
           (has_passed(run, wave) ||
            !(has_been_tried(run, wave) ||
              (wave < last && (is_owed(run, wave) || (members_absent(run, false) >> wave & 1))))))
        wave++;
    /* A wave that failed in an earlier operation blocks this one only if work remains behind it. */
    bool is_blocked_for_nothing =
        wave > last && wave <= run->guards.wave_count && has_failed(run, wave);
    return is_blocked_for_nothing ? run->guards.wave_count + 1 : wave;
}

static void enter_next_wave(Run *run)
{
    Operation *operation = run->operation;
    int wave = next_wave(run, operation->wave);
    operation->waves_done = wave > run->guards.wave_count;
    if (!operation->waves_done || operation->wave < 0)
        operation->wave = MIN(wave, run->guards.wave_count);
    run_move(run, PHASE_RUNNING, NULL);
}

void stages_begin(Run *run)
{
    members_enroll(run);
    enter_next_wave(run);
}

static void mark_passed(const Run *run, bool passed)
{
    guint32 bit = 1U << run->operation->wave;
    run->change->passed = passed ? run->change->passed | bit : run->change->passed & ~bit;
    run->change->owed &= passed ? ~bit : ~0U;
    run->change->cleared &= passed;
    run->ledger->save_change(run->ledger, run->change);
}

/* Whether the change would go further by itself once this operation has completed: to accounts that
   join, or that are active again. */
static bool would_spread(const Run *run)
{
    if (run->does->removes || members_absent(run, true))
        return false;
    bool is_new =
        run->operation->revision > MAX(run->set->cleared_revision, 1) || run->change->outputs;
    return (run->guards.auto_deploys && is_new) || members_absent(run, false);
}

static void leave_unpassed(Run *run, FrozenCanaries frozen)
{
    run->change->owed |= 1U << run->operation->wave;
    mark_passed(run, false);
    if (last_wave_with_work(run, run->operation->wave + 1) >= 0) {
        frozen_canaries_hold_back(run, frozen);
        return;
    }
    run->operation->waves_done = true;
    run_move(run, PHASE_RUNNING, NULL);
}

void stages_end_pause(Run *run)
{
    if (!run->change) {
        run_abort(run, "The record of its waves is missing.");
        return;
    }
    Operation *operation = run->operation;
    const Wave *wave = &run->guards.waves[operation->wave];
    Phase next = wave_next_pause(wave, operation->phase,
                                 is_owed(run, operation->wave) ||
                                     last_wave_with_work(run, operation->wave + 1) >= 0 ||
                                     (wave->gate && would_spread(run)));
    /* The instances that have the change are checked all the same, in case it does harm. */
    FrozenCanaries frozen = next == PHASE_RUNNING || next == PHASE_AT_GATE
                                ? frozen_canaries_find(run)
                                : (FrozenCanaries){0};
    next = frozen.held_by ? PHASE_RUNNING : next;
    operation->bake_end = next == PHASE_BAKING ? run->now->wall + wave->bake_seconds * 1000LL : 0;
    /* One more millisecond, since the clock is rounded down. */
    run->bake_end = run->now->monotonic + wave->bake_seconds * 1000LL + 1;
    if (next != PHASE_RUNNING) {
        run_move(run, next, NULL);
        return;
    }
    if (frozen.held_by) {
        leave_unpassed(run, frozen);
        return;
    }
    /* A gate that was not asked does not count as passed, so later operations must still pass it.
     */
    if (!wave->gate || operation->phase == PHASE_AT_GATE)
        mark_passed(run, true);
    overrides_match_canaries(run);
    enter_next_wave(run);
}

void stages_end_wave(Run *run)
{
    if (!run->change) {
        run_abort(run, "The record of its waves is missing.");
        return;
    }
    int number = run->operation->wave;
    const Wave *wave = &run->guards.waves[number];
    int failed = count_members(run, number, MEMBER_TRIED);
    FrozenCanaries frozen = has_passed(run, number) && !has_failed(run, number)
                                ? (FrozenCanaries){0}
                                : frozen_canaries_find(run);
    if (frozen.held_by && failed - frozen.tried <= wave->tolerance &&
        (has_failed(run, number) || !can_be_judged(run, number))) {
        leave_unpassed(run, frozen);
    } else if (has_failed(run, number)) {
        mark_passed(run, false);
        g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, run->operation->id);
        bool has_own = region_tally_sum(tallies).counts[TASK_FAILED] >= failed;
        run_abort(run, "Wave %d had %d failure%s, and tolerates %d.%s", number + 1, failed,
                  text_plural(failed), wave->tolerance,
                  has_own ? ""
                          : " An instance counts if its plan has lapsed, or if an earlier "
                            "operation left it without all of the change.");
    } else if (!has_passed(run, number) && can_be_judged(run, number)) {
        stages_end_pause(run);
    } else if (!has_passed(run, number) && !has_been_tried(run, number) &&
               members_replace_canary(run)) {
        run_move(run, PHASE_RUNNING, NULL);
    } else if (!has_passed(run, number) && last_wave_with_work(run, number + 1) >= 0) {
        run_abort(run,
                  "Wave %d " PROVED_NOTHING
                  ": none of its instances has the change, as they failed, were skipped, are gone "
                  "or are not among the targets. Ask for the change again with them, or go round "
                  "with --no-waves or another --wave.",
                  number + 1);
    } else {
        enter_next_wave(run);
    }
}

bool stages_advance_pause(Run *run)
{
    if (!run->change) {
        stages_end_wave(run);
        return true;
    }
    if (run->operation->phase == PHASE_BAKING) {
        bool is_over = run->now->monotonic >= run->bake_end;
        if (is_over)
            stages_end_pause(run);
        return is_over;
    }
    if (!run->checking_health)
        run->ledger->check_health(run->ledger, run->set, run->operation);
    run->checking_health = true;
    return false;
}

void stages_take_health(Run *run, const Result *result)
{
    bool is_awaited = run->checking_health && run->operation->phase == PHASE_CHECKING_HEALTH;
    run->checking_health = false;
    if (is_awaited && result->kind == RESULT_SUCCEEDED)
        stages_end_pause(run);
    else if (is_awaited)
        run_abort(run, "The health check after wave %d failed: %s.", run->operation->wave + 1,
                  result->message);
}

static void settle_own(Run *run, bool completes)
{
    Ledger *ledger = run->ledger;
    const Operation *operation = run->operation;
    Change *change = run->change;
    guint32 absent = members_absent(run, true);
    guint32 unasked = 0;
    if (!operation->waves_done && !has_passed(run, operation->wave))
        change->owed |= 1U << operation->wave;
    bool stages_left = change->owed != 0;
    bool was_tried = false;
    bool is_done = !absent;
    for (int wave = 0; wave <= run->guards.wave_count; wave++) {
        int reached = count_members(run, wave, MEMBER_REACHED);
        int tried = count_members(run, wave, MEMBER_TRIED);
        int pending = count_members(run, wave, MEMBER_PENDING);
        bool is_open = !has_passed(run, wave);
        stages_left |= is_open && (reached + tried + pending || (absent >> wave & 1));
        completes &= !has_failed(run, wave) && !(is_open && tried && !reached);
        unasked |= (guint32)(is_open && reached && !change->removes) << wave;
        was_tried |= reached + tried > 0;
        is_done &= tried + pending == 0;
    }
    change->cleared = !stages_left || (completes && !absent && !change->owed);
    change->owed = change->cleared ? unasked : change->owed;
    if (change->cleared && !change->removes && !change->partial && !operation->withdrawn &&
        (was_tried || completes))
        revision_mark_cleared(ledger, run->set, change->revision);
    if (!was_tried && operation->withdrawn && !change->overrides)
        staging_retire(ledger, change);
    else if (change->cleared && is_done && !change->owed)
        ledger->delete_change(ledger, change->id);
    else
        ledger->save_change(ledger, change);
}

/* Such a task has not asked for what a later request means for its instance. */
static bool gave_way(const Run *run, const Task *task, const Instance *instance)
{
    return g_strcmp0(task->cause, CAUSE_SUPERSEDED) == 0 ||
           g_strcmp0(task->cause, CAUSE_OUTDATED) == 0 ||
           run_finds_newer_overrides(run, task, instance);
}

/* Updates a change after an operation that had no waves. It drops the members that the operation
 * has deployed to or rolled back. It ends the change if the operation targeted all of its members.
 */
static void settle_other(const Run *run, Change *change)
{
    Ledger *ledger = run->ledger;
    bool asked_for_all = true;
    bool any_left = false;
    EACH_RECORD (const Member, member, ledger, members, change->id) {
        Place place = PLACE_OF(member);
        g_autoptr(Task) task = ledger->task_at(ledger, run->operation->id, place);
        g_autoptr(Instance) instance = ledger->instance(ledger, run->set->id, place);
        if (task && instance && gave_way(run, task, instance))
            g_clear_pointer(&task, task_free);
        bool is_done = task && (task->status == TASK_COMPLETE || task->status == TASK_UNCHANGED);
        bool is_taken_back =
            is_done && run->does->restores &&
            g_strcmp0(member->content, ledger->inputs(ledger, task->inputs_id).hash) != 0;
        asked_for_all &= task || !instance;
        if (is_taken_back || (is_done && member->state == MEMBER_PENDING))
            ledger->delete_member(ledger, change->id, place);
        else
            any_left = true;
    }
    RevisionState state = {REVISION_ACCEPTED, false, false};
    ledger->revision(ledger, run->set->id, change->revision, &state);
    bool is_over = run->does->restores ? state.status == REVISION_WITHDRAWN && !change->overrides
                                       : asked_for_all;
    if (is_over || !any_left)
        staging_retire(ledger, change);
}

static bool targets_whole_set(const Run *run)
{
    g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, run->operation->id);
    int total = region_tally_sum(tallies).total;
    return total >= run->ledger->count_instances(run->ledger, run->set->id, total + 1);
}

static void drop_partial_changes(const Run *run)
{
    Ledger *ledger = run->ledger;
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, run->set->id);
    FOR_EACH (const Change, change, changes)
        if (change->partial && change->revision <= run->set->cleared_revision &&
            ledger->change_touches(ledger, change->id, run->operation->id) &&
            !staging_is_driven_by_another(ledger, change, run->operation->id))
            ledger->delete_change(ledger, change->id);
}

void stages_settle(Run *run, bool completes)
{
    Ledger *ledger = run->ledger;
    const Operation *operation = run->operation;
    bool has_begun = run->change && operation->wave >= 0;
    if (has_begun)
        settle_own(run, completes);
    /* A targeted apply has not begun to take its revision through the waves. */
    if (!has_begun || operation->partial)
        change_record_unstarted(run);
    if (completes && run->does->advances && !run->does->follows_org && !operation->partial)
        drop_partial_changes(run);
    bool goes_round = !operation->waves && staging_applies(ledger, operation);
    g_autoptr(GPtrArray) tallies = ledger->tallies(ledger, operation->id);
    RegionTally sum = region_tally_sum(tallies);
    bool has_run = completes || sum.counts[TASK_COMPLETE] + sum.counts[TASK_FAILED] > 0;
    if (operation->waves || !has_run || operation->withdrawn ||
        !(goes_round || run->does->restores))
        return;
    g_autoptr(GPtrArray) changes = goes_round ? staging_related(ledger, run->set, operation)
                                              : ledger->changes(ledger, run->set->id);
    if (goes_round && operation->revision && !operation->partial && targets_whole_set(run))
        revision_mark_cleared(ledger, run->set, operation->revision);
    FOR_EACH (Change, change, changes)
        if ((goes_round || !change->removes) &&
            !staging_is_driven_by_another(ledger, change, operation->id))
            settle_other(run, change);
}

int stages_first_unpassed(const Change *change)
{
    return g_bit_nth_lsf(~(gulong)change->passed, -1) + 1;
}
