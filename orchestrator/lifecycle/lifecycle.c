#include "lifecycle/lifecycle.h"

#include "lifecycle/acceptance.h"
#include "lifecycle/approval.h"
#include "lifecycle/attempts.h"
#include "lifecycle/ending.h"
#include "lifecycle/memory.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/restrictions.h"
#include "lifecycle/rollout.h"
#include "lifecycle/stages.h"
#include "lifecycle/steps.h"

enum {
    DISK_POLL_MILLISECONDS = 1000
};

/* The part of a run that is only in memory, saved so that a failed commit can be undone. */
typedef struct {
    char uuid[sizeof "00000000-0000-0000-0000-000000000000"];
    gint64 bake_end;
    bool checking_health;
} Mark;

struct Lifecycle {
    Ledger *ledger;
    Moment now;
    GPtrArray *runs;
    GArray *committed; /* a Mark for each run, as of the last commit */
    bool queue_moved;  /* an operation came or went, so one that waits may be free to go on */
    bool more_to_do;   /* some run used up its page */
    bool draining;
    guint64 turn;
    guint64 restriction_mark; /* at the last advance */
};

Lifecycle *lifecycle_new(Ledger *ledger)
{
    Lifecycle lifecycle = {ledger, .runs = list_new(run_free),
                           .committed = g_array_new(FALSE, FALSE, sizeof(Mark))};
    return g_memdup2(&lifecycle, sizeof lifecycle);
}

void lifecycle_free(Lifecycle *lifecycle)
{
    g_ptr_array_unref(lifecycle->runs);
    g_array_unref(lifecycle->committed);
    g_free(lifecycle);
}

/* Fails the operation if it has met a damaged record that no task has failed for. Returns whether
 * that has moved it to another phase. */
static bool contain_damage(Run *run)
{
    Phase before = run->operation->phase;
    g_autofree char *damage = run->ledger->damage(run->ledger);
    if (damage)
        run_abort(run, "%s", damage);
    return run->operation->phase != before;
}

/* Finds the operation's run, or loads it from the ledger, whether it is new or was left by a crash.
 * Returns NULL if it is finished, or if this process cannot run its jobs. */
static Run *adopt(Lifecycle *lifecycle, const char *uuid)
{
    FOR_EACH (Run, run, lifecycle->runs)
        if (g_str_equal(run->operation->uuid, uuid))
            return run;
    Ledger *ledger = lifecycle->ledger;
    g_autoptr(Operation) operation = ledger->operation(ledger, uuid);
    g_autoptr(Run) run = operation && !phase_is_finished(operation->phase)
                             ? run_new(ledger, g_steal_pointer(&operation), &lifecycle->now)
                             : NULL;
    if (!run || ledger->capacity(ledger, run->set) == 0) {
        g_free(ledger->damage(ledger));
        return NULL;
    }
    lifecycle->queue_moved = true;
    ledger->take_on(ledger, run->operation);
    contain_damage(run);
    steps_reattach(run);
    run->budget = ledger->page_size;
    if (phase_status(run->operation->phase) == OPERATION_STOPPING)
        run_call_off(run);
    g_ptr_array_add(lifecycle->runs, run);
    return g_steal_pointer(&run);
}

static StepReply take_result(Lifecycle *lifecycle, const Result *result)
{
    FOR_EACH (Run, run, lifecycle->runs) {
        StepReply reply = STEP_TAKEN;
        if (g_str_equal(result->attempt_id, run->operation->uuid))
            stages_take_health(run, result);
        else if (g_hash_table_contains(run->running_tasks, result->attempt_id))
            reply = rollout_take_result(run, result);
        else
            continue;
        contain_damage(run);
        return reply;
    }
    return STEP_TAKEN;
}

static bool take_command(Lifecycle *lifecycle, const LifecycleEvent *event, GError **error)
{
    Run *run = adopt(lifecycle, event->operation_uuid);
    if (event->kind == LIFECYCLE_DRIVE)
        return true;
    if (!run)
        return event->kind == LIFECYCLE_RESUME ||
               approval_refuse_ended(lifecycle->ledger, event, error);
    lifecycle->queue_moved = true;
    if (event->kind == LIFECYCLE_RESUME) {
        approval_resume(run, event);
        return true;
    }
    if (event->kind == LIFECYCLE_APPROVE)
        return approval_approve(run, event, error);
    bool was_planning = run->operation->phase == PHASE_PLANNING;
    if (!approval_stop(run, event, error))
        return false;
    Run *preview = was_planning ? adopt(lifecycle, run->operation->preview) : NULL;
    if (preview)
        run_stop(preview, true, NULL);
    return true;
}

/* Advances every run as far as it can go without starting a job. */
static void settle(Lifecycle *lifecycle)
{
    bool queue_moved = lifecycle->queue_moved;
    lifecycle->queue_moved = false;
    for (guint i = 0; i < lifecycle->runs->len;) {
        Run *run = lifecycle->runs->pdata[i];
        const Operation *operation = run->operation;
        queue_moved |= lifecycle->queue_moved;
        bool was_planning = operation->phase == PHASE_PLANNING;
        for (bool moves = true; moves && run->budget > 0;) {
            moves = rollout_advance(run, queue_moved);
            moves |= contain_damage(run);
        }
        if ((queue_moved || !was_planning) && operation->phase == PHASE_PLANNING)
            adopt(lifecycle, operation->preview);
        if (!phase_is_finished(operation->phase)) {
            i++;
            continue;
        }
        if (operation->follow_up)
            adopt(lifecycle, operation->follow_up);
        g_ptr_array_remove_index(lifecycle->runs, i);
        lifecycle->queue_moved = true;
    }
}

static bool has_free_slot(const Lifecycle *lifecycle, const Run *wanting)
{
    int running = 0;
    FOR_EACH (const Run, run, lifecycle->runs)
        if (g_str_equal(run->set->executor, wanting->set->executor))
            running += run_running(run);
    return running < lifecycle->ledger->capacity(lifecycle->ledger, wanting->set);
}

/* The one with the fewest jobs running and, among equals, the one served longest ago. */
static Run *next_to_serve(const GPtrArray *candidates)
{
    Run *best = candidates->pdata[0];
    FOR_EACH (Run, run, candidates) {
        int lead = run_running(run) - run_running(best);
        if (lead < 0 || (lead == 0 && run->last_turn < best->last_turn))
            best = run;
    }
    return best;
}

/* Returns whether anything happened that may leave more to settle. */
static bool share_out_slots(Lifecycle *lifecycle)
{
    bool unsettled = false;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    FOR_EACH (Run, run, lifecycle->runs)
        if (rollout_wants_slots(run))
            g_ptr_array_add(candidates, run);
    while (candidates->len > 0) {
        Run *run = next_to_serve(candidates);
        Phase before = run->operation->phase;
        SlotUse use = run->budget > 0 && has_free_slot(lifecycle, run)
                          ? rollout_use_slot(run, memory_has_room(lifecycle->runs, run))
                          : SLOT_DECLINED;
        contain_damage(run);
        unsettled |= use == SLOT_SETTLED_A_TASK ||
                     (before == PHASE_RUNNING && phase_is_ending(run->operation->phase));
        if (use == SLOT_TAKEN)
            run->last_turn = ++lifecycle->turn;
        if (use == SLOT_DECLINED || !rollout_wants_slots(run))
            g_ptr_array_remove(candidates, run);
    }
    return unsettled;
}

static void advance(Lifecycle *lifecycle)
{
    guint64 mark = lifecycle->ledger->restriction_mark(lifecycle->ledger);
    FOR_EACH (Run, run, lifecycle->runs) {
        run->budget = lifecycle->ledger->page_size;
        if (mark != lifecycle->restriction_mark)
            restriction_recall_jobs(run);
    }
    lifecycle->restriction_mark = mark;
    settle(lifecycle);
    memory_begin_step(lifecycle->runs);
    bool unsettled =
        !lifecycle->draining && !lifecycle->now.short_of_disk && share_out_slots(lifecycle);
    lifecycle->more_to_do = unsettled || lifecycle->queue_moved;
    FOR_EACH (Run, run, lifecycle->runs) {
        lifecycle->more_to_do |= run->budget <= 0;
        run->rights_checked = false;
    }
}

StepReply lifecycle_step(Lifecycle *lifecycle, const LifecycleEvent *event, const Moment *now,
                         GError **error)
{
    lifecycle->now = *now;
    switch (event->kind) {
    case LIFECYCLE_RESULT:
        return take_result(lifecycle, event->result);
    case LIFECYCLE_DRAIN:
        lifecycle->draining = true;
        return STEP_TAKEN;
    case LIFECYCLE_ADVANCE:
        advance(lifecycle);
        return STEP_TAKEN;
    default:
        return take_command(lifecycle, event, error) ? STEP_TAKEN : STEP_REFUSED;
    }
}

void lifecycle_committed(Lifecycle *lifecycle)
{
    g_array_set_size(lifecycle->committed, lifecycle->runs->len);
    FOR_EACH (const Run, run, lifecycle->runs) {
        Mark *mark = &g_array_index(lifecycle->committed, Mark, run_index);
        *mark = (Mark){.bake_end = run->bake_end, .checking_health = run->checking_health};
        g_strlcpy(mark->uuid, run->operation->uuid, sizeof mark->uuid);
    }
}

void lifecycle_rewind(Lifecycle *lifecycle, const Moment *now)
{
    lifecycle->now = *now;
    lifecycle->restriction_mark = 0;
    g_ptr_array_set_size(lifecycle->runs, 0);
    for (guint i = 0; i < lifecycle->committed->len; i++) {
        const Mark *mark = &g_array_index(lifecycle->committed, Mark, i);
        Run *run = adopt(lifecycle, mark->uuid);
        if (run) {
            run->bake_end = mark->bake_end;
            run->checking_health = mark->checking_health;
        }
    }
}

GPtrArray *lifecycle_waiting_for_memory(const Lifecycle *lifecycle)
{
    GPtrArray *uuids = strings_new();
    FOR_EACH (const Run, run, lifecycle->runs)
        if (run->waits_for_memory)
            strings_add(uuids, run->operation->uuid);
    return uuids;
}

gint64 lifecycle_next_due(const Lifecycle *lifecycle)
{
    if (lifecycle->more_to_do)
        return lifecycle->now.monotonic;
    gint64 due = lifecycle->now.short_of_disk && lifecycle->runs->len > 0
                     ? lifecycle->now.monotonic + DISK_POLL_MILLISECONDS
                     : G_MAXINT64;
    FOR_EACH (const Run, run, lifecycle->runs)
        if (run->operation->phase == PHASE_BAKING)
            due = MIN(due, run->bake_end);
        else
            due = MIN(due, attempt_next_due(run));
    return due;
}

Task *lifecycle_running_task(const Lifecycle *lifecycle, const char *attempt_id)
{
    Task *task = NULL;
    for (guint i = 0; !task && i < lifecycle->runs->len; i++)
        task = g_hash_table_lookup(((Run *)lifecycle->runs->pdata[i])->running_tasks, attempt_id);
    return task;
}

int lifecycle_abandon(Ledger *ledger, const char *operation_uuid)
{
    const Moment now = {0};
    Operation *operation = ledger->operation(ledger, operation_uuid);
    g_autoptr(Run) run = operation ? run_new(ledger, operation, &now) : NULL;
    if (!run)
        return 0;
    acceptance_complete(ledger, run->set->id);
    if (phase_status(run->operation->phase) != OPERATION_STOPPING)
        run_move(run, PHASE_STOPPING, NULL);
    string_replace(&run->operation->status_message, "The home was restored from a backup.");
    /* The original home may have run the tasks that are cancelled here, so their revision is not
     * withdrawn. */
    run->operation->reached = run->operation->accepted;
    int inoperable_count = 0;
    EACH_RECORD (Task, task, ledger, tasks, run->operation->id) {
        Result lost = {task->attempt_id, RESULT_LOST,
                       .message = "Its job was running when the home was backed up."};
        TaskStep next = STEP_MAIN;
        /* The original home may have made the attempt that it was waiting for. */
        bool is_lost = task->status == TASK_RUNNING && !run_only_reads(run);
        inoperable_count += is_lost;
        if (is_lost)
            steps_end(run, task, &lost, &next);
        else if (!task_is_finished(task->status))
            outcome_cancel(run, task,
                           "It had not run when the home was backed up. If the original home ran "
                           "it later, this state is behind.");
    }
    ending_record(run);
    return inoperable_count;
}
