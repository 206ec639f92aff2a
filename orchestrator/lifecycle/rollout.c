#include "lifecycle/rollout.h"

#include "lifecycle/acceptance.h"
#include "lifecycle/approval.h"
#include "lifecycle/attempts.h"
#include "lifecycle/ending.h"
#include "lifecycle/home_region.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/retries.h"
#include "lifecycle/screening.h"
#include "lifecycle/stages.h"
#include "lifecycle/steps.h"

static const char *region_of(const Run *run, int lane)
{
    return ((const RegionTally *)run->regions->pdata[lane])->region;
}

static void load_lanes(Run *run)
{
    if (run->regions)
        return;
    Ledger *ledger = run->ledger;
    const Operation *operation = run->operation;
    run->regions = ledger->tallies(ledger, operation->id);
    int leading = home_order_regions(run, run->regions);
    run->cancelling.kind = DECIDE_WAIT;
    run->scheduler =
        (Scheduler){run_only_reads(run) ? preferences_unbounded() : run->guards.preferences,
                    g_renew(Lane, run->scheduler.lanes, run->regions->len),
                    .lane_count = (int)run->regions->len, .leading = leading};
    FOR_EACH (const RegionTally, tally, run->regions)
        run->scheduler.lanes[tally_index] =
            (Lane){tally->total,
                   ledger->count_waiting(ledger, operation->id, operation->wave, tally->region),
                   tally->counts[TASK_RUNNING], tally->counts[TASK_FAILED]};
}

static void note_end(Run *run, const Task *task)
{
    for (int lane = 0; run->regions && lane < run->scheduler.lane_count; lane++)
        if (g_str_equal(region_of(run, lane), task->region))
            scheduler_task_ended(&run->scheduler, lane, task->status == TASK_FAILED);
}

static char *describe_excess(const Run *run, int lane)
{
    return g_strdup_printf(
        "Region %s passed its failure tolerance of %d.", region_of(run, lane),
        scheduler_tolerance(&run->scheduler.preferences, run->scheduler.lanes[lane].total));
}

static Task *next_task(const Run *run, int lane)
{
    const Operation *operation = run->operation;
    return run->ledger->next_task(run->ledger, operation->id, operation->wave,
                                  region_of(run, lane));
}

static void cancel_lane(Run *run)
{
    g_autofree char *reason = describe_excess(run, run->cancelling.failed_lane);
    for (; run->budget > 0; run->budget--) {
        g_autoptr(Task) task = next_task(run, run->cancelling.lane);
        if (!task) {
            run->cancelling.kind = DECIDE_WAIT;
            return;
        }
        outcome_cancel(run, task, reason);
    }
}

static bool advance_wave(Run *run)
{
    load_lanes(run);
    if (run->cancelling.kind == DECIDE_CANCEL) {
        cancel_lane(run);
        return true;
    }
    Decision decision = scheduler_next(&run->scheduler, false);
    g_autofree char *excess =
        decision.failed_lane < 0 ? NULL : describe_excess(run, decision.failed_lane);
    if (decision.kind == DECIDE_CANCEL)
        run->cancelling = decision;
    else if (decision.kind == DECIDE_WAIT)
        return false;
    else if (excess)
        run_abort(run, "%s", excess);
    else if (run->operation->waves && !run->operation->waves_done)
        stages_end_wave(run);
    else
        ending_record(run);
    return true;
}

static bool screen_page(Run *run)
{
    if (!run_may_act(run))
        return run->operation->phase != PHASE_SCREENING;
    if (!acceptance_accept(run) || run->may_be_accepting)
        return true;
    run_reload_set(run);
    g_auto(Cursor) cursor = {run->ledger, run->ledger->waiting_tasks, run->operation->id,
                             .after = run->screened};
    for (; run->budget > 0; run->budget--) {
        Task *task = cursor_next(&cursor);
        if (!task) {
            if (retry_is_too_late(run->ledger, run->operation))
                run_abort(run, "Nothing was retried, since the change has been rolled back. Ask "
                               "for it again.");
            else if (run->operation->waves)
                stages_begin(run);
            else
                run_move(run, PHASE_RUNNING, NULL);
            return true;
        }
        screening_screen(run, task);
        run->screened = task->id;
    }
    return true;
}

/* Checks today's facts before the task's next job, unless that job is the stack's own rollback.
 * Returns true to go on, or else finishes the task. */
static bool confirm_next_step(Run *run, Task *task, TaskStep step, Instance **instance)
{
    if (step == STEP_ROLLBACK) {
        *instance = run_instance(run, task);
        return !steps_forgo_rollback(run, task, *instance);
    }
    if (run->operation->phase == PHASE_RUNNING && run_may_act(run))
        return screening_confirm(run, task, instance);
    const char *why = run->operation->status_message;
    outcome_cancel(run, task, why ? why : STOPPED_REASON);
    return false;
}

/* Starts a running task's next job if it may, and returns whether it has. Takes the task. */
static bool go_on(Run *run, Task *running, TaskStep step)
{
    g_autoptr(Task) task = running;
    g_autoptr(Instance) instance = NULL;
    if (!confirm_next_step(run, task, step, &instance)) {
        note_end(run, task);
        return false;
    }
    steps_begin(run, g_steal_pointer(&task), instance, step);
    return true;
}

/* Takes the task, which was waiting for another attempt. Returns whether its rollback has begun. */
static bool give_up(Run *run, Task *waiting)
{
    g_autoptr(Task) task = waiting;
    return steps_give_up(run, task) && go_on(run, g_steal_pointer(&task), STEP_ROLLBACK);
}

static bool wind_down(Run *run)
{
    const Operation *operation = run->operation;
    const char *why = operation->status_message ? operation->status_message : STOPPED_REASON;
    /* A task that may be rolled back has given up its slot, and must wait for another. */
    Task *(*take)(Run *) = steps_may_roll_back(run) ? attempt_take_untouched : attempt_take;
    for (Task *task = take(run); task; task = take(run))
        give_up(run, task);
    EACH_RECORD (Task, task, run->ledger, waiting_tasks, operation->id) {
        if (run->budget-- <= 0)
            return false;
        if (operation->held_by)
            outcome_postpone(run, task, CAUSE_HELD_BACK, why);
        else
            outcome_cancel(run, task, why);
    }
    if (run_running(run) == 0 && run->awaiting_retry.length == 0)
        ending_record(run);
    return false;
}

bool rollout_advance(Run *run, bool queue_moved)
{
    if (run->may_be_accepting && acceptance_continue(run->ledger, run->set->id)) {
        run->budget = 0;
        return true;
    }
    /* It has not looked at the queue meanwhile. */
    queue_moved |= run->may_be_accepting;
    run->may_be_accepting = false;
    switch (run->operation->phase) {
    case PHASE_QUEUED:
        return approval_leave_queue(run, queue_moved);
    case PHASE_PLANNING:
        return queue_moved && approval_take_plans(run);
    case PHASE_SCREENING:
        return screen_page(run);
    case PHASE_RUNNING:
        return advance_wave(run);
    case PHASE_BAKING:
    case PHASE_CHECKING_HEALTH:
        return stages_advance_pause(run);
    default:
        return phase_is_ending(run->operation->phase) && wind_down(run);
    }
}

bool rollout_wants_slots(const Run *run)
{
    Phase phase = run->operation->phase;
    return phase == PHASE_RUNNING || (phase_is_ending(phase) && run->awaiting_retry.length > 0);
}

static SlotUse use_slot_to_give_up(Run *run, bool has_memory)
{
    run->waits_for_memory = !has_memory;
    if (!has_memory)
        return SLOT_DECLINED;
    run->budget--;
    return give_up(run, attempt_take(run)) ? SLOT_TAKEN : SLOT_SETTLED_A_TASK;
}

SlotUse rollout_use_slot(Run *run, bool has_memory)
{
    if (run->operation->phase != PHASE_RUNNING)
        return use_slot_to_give_up(run, has_memory);
    load_lanes(run);
    int lane =
        run->cancelling.kind == DECIDE_CANCEL ? -1 : scheduler_lane_with_room(&run->scheduler);
    bool has_work = lane >= 0 || attempt_is_due(run);
    run->waits_for_memory = has_work && !has_memory;
    if (!has_work || !has_memory || !run_may_act(run))
        return SLOT_DECLINED;
    run->budget--;
    if (attempt_is_due(run)) {
        Task *due = attempt_take(run);
        return go_on(run, due, steps_first(run, due)) ? SLOT_TAKEN : SLOT_SETTLED_A_TASK;
    }
    scheduler_start(&run->scheduler, lane);
    g_autoptr(Task) task = next_task(run, lane);
    g_autoptr(Instance) instance = NULL;
    if (task && screening_confirm(run, task, &instance)) {
        TaskStep first = steps_first(run, task);
        steps_begin(run, g_steal_pointer(&task), instance, first);
        return SLOT_TAKEN;
    }
    scheduler_task_ended(&run->scheduler, lane, task && task->status == TASK_FAILED);
    return SLOT_SETTLED_A_TASK;
}

StepReply rollout_take_result(Run *run, const Result *result)
{
    const Task *running = g_hash_table_lookup(run->running_tasks, result->attempt_id);
    bool may_go_on = result->kind == RESULT_NOT_STARTED || running->step == STEP_CHECK;
    if (may_go_on && run->operation->phase == PHASE_RUNNING && !run_knows_directory(run))
        return STEP_DEFERRED;
    run->ledger->call_off(run->ledger, run->set, result->attempt_id, CALL_OFF_RELEASE);
    g_autoptr(Task) task = NULL;
    g_hash_table_steal_extended(run->running_tasks, result->attempt_id, NULL, (gpointer *)&task);
    TaskStep next = STEP_MAIN;
    if (!steps_end(run, task, result, &next))
        note_end(run, task);
    else if (task->retry_time)
        attempt_await(run, g_steal_pointer(&task));
    else
        go_on(run, g_steal_pointer(&task), next);
    return STEP_TAKEN;
}
