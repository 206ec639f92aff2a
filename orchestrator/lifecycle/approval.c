#include "lifecycle/approval.h"

#include "lifecycle/findings.h"
#include "lifecycle/follow_ups.h"
#include "lifecycle/phases.h"
#include "lifecycle/queue.h"
#include "lifecycle/reviews.h"
#include "lifecycle/stages.h"
#include "lifecycle/staging.h"
#include "support/text.h"

bool approval_comes_first(Ledger *ledger, const StackSet *set, const Operation *operation)
{
    if (operation_only_reads(operation) || operation->preview)
        return false;
    Guards guards = ledger->guards(ledger, set, NULL);
    return operation->kind == KIND_LOOSEN ? guards_protect_themselves(&guards)
                                          : guards.approval != APPROVAL_NEVER ||
                                                operation->review || operation->needs_approval;
}

bool approval_leave_queue(Run *run, bool queue_moved)
{
    Ledger *ledger = run->ledger;
    Operation *operation = run->operation;
    if (!run->is_unblocked && queue_moved) {
        g_autoptr(Operation) blocker = queue_blocker(ledger, operation);
        run->is_unblocked = !blocker;
    }
    if (!run->is_unblocked)
        return false;
    /* The operations before it may have changed the guards, or left a change halfway. */
    run_reload_set(run);
    if (operation->kind == KIND_LOOSEN) {
        bool waits = !operation->accepted && approval_comes_first(ledger, run->set, operation);
        run->guards = ledger->guards(ledger, run->set, operation);
        run_move(run, waits ? PHASE_AWAITING_APPROVAL : PHASE_SCREENING, NULL);
        return true;
    }
    bool needs_plans = approval_comes_first(ledger, run->set, operation);
    if (needs_plans && !run_may_act(run))
        return operation->phase != PHASE_QUEUED;
    staging_choose(ledger, run->set, operation);
    run->guards = ledger->guards(ledger, run->set, operation);
    if (needs_plans)
        follow_up_with_preview(run);
    run_move(run, needs_plans ? PHASE_PLANNING : PHASE_SCREENING, NULL);
    return true;
}

/* Without approval, those failures would have stopped the rollout. */
static bool failed_past_tolerance(const Run *run, const Operation *preview)
{
    g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, preview->id);
    FOR_EACH (const RegionTally, tally, tallies)
        if (tally->counts[TASK_FAILED] >
            scheduler_tolerance(&run->guards.preferences, tally->total))
            return true;
    return false;
}

static bool changes_an_engine(const Run *run, const Operation *preview)
{
    if (!run->does->advances && !run->does->restores)
        return false;
    EACH_RECORD (const Task, task, run->ledger, tasks, preview->id)
        if (task->status == TASK_COMPLETE && findings_change_engine(run, task))
            return true;
    return false;
}

/* Plans that change nothing need no approval, so scheduled redeploys of a clean fleet go through.
 */
static bool needs_a_person(const Run *run, const Operation *preview)
{
    PlanCounts totals = run->ledger->plan_counts(run->ledger, preview->id);
    if (run->operation->needs_approval && totals.changing > 0)
        return true;
    if (run->guards.approval == APPROVAL_NEVER && run->operation->review)
        return totals.changing > 0 && failed_past_tolerance(run, preview);
    if (run->guards.approval != APPROVAL_ALWAYS)
        return totals.destructive > 0 ||
               (totals.changing > 0 && failed_past_tolerance(run, preview));
    bool changes = totals.changing > 0 || changes_an_engine(run, preview);
    /* What cannot be read fails its own task, in screening. */
    g_free(run->ledger->damage(run->ledger));
    return changes;
}

/* How many plans failed, if they leave nothing that a person could approve; else 0. */
static int count_fatal_failures(const Run *run, const Operation *preview)
{
    g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, preview->id);
    RegionTally sum = region_tally_sum(tallies);
    bool is_fatal = failed_past_tolerance(run, preview) ||
                    sum.counts[TASK_COMPLETE] + sum.counts[TASK_UNCHANGED] == 0;
    return is_fatal && run->ledger->plan_counts(run->ledger, preview->id).changing == 0
               ? sum.counts[TASK_FAILED]
               : 0;
}

bool approval_take_plans(Run *run)
{
    g_autoptr(Operation) preview = run->ledger->operation(run->ledger, run->operation->preview);
    if (preview && !phase_is_finished(preview->phase))
        return false;
    /* Whoever stopped the planning did not ask for the plans so far to be applied. */
    int failed = preview ? count_fatal_failures(run, preview) : 0;
    g_autofree char *unreviewed = preview ? review_objection(run, preview) : NULL;
    if (!preview || preview->phase != PHASE_COMPLETE)
        run_stop(run, false, "Its planning did not finish.");
    else if (failed)
        run_abort(run,
                  "%d plan%s failed, so nothing was changed. 'stackfan op show %s %.8s' says why.",
                  failed, text_plural(failed), run->set->name, preview->uuid);
    else if (unreviewed)
        run_move(run, PHASE_AWAITING_APPROVAL, unreviewed);
    else if (!needs_a_person(run, preview))
        run_move(run, PHASE_SCREENING, NULL);
    else
        run_move(run, PHASE_AWAITING_APPROVAL,
                 run->operation->needs_approval
                     ? "It catches up with new plans, after an approved preview or a state's edit."
                 : run->guards.approval == APPROVAL_NEVER
                     ? "More plans failed than the tolerance allows."
                     : NULL);
    return true;
}

static char *name_of_gate(int wave)
{
    return wave ? g_strdup_printf("wave %d", wave) : g_strdup("the plan");
}

/* Fails if someone has already decided the gate that the sender saw, and names them. */
static bool check_undecided(Ledger *ledger, const Operation *operation, Seen seen, GError **error)
{
    g_autoptr(GPtrArray) verdicts = ledger->verdicts(ledger, operation->id);
    FOR_EACH (const Verdict, verdict, verdicts) {
        g_autofree char *gate = name_of_gate(verdict->wave);
        if (seen.has_wave ? verdict->wave == seen.wave
                          : seen.hold == HOLD_APPROVAL && verdict->wave == 0)
            return fail(error, ERR_CONFLICT,
                        "%s was %s by %s, and operation %.8s has moved on; look at it again", gate,
                        verdict->approved ? "approved" : "rejected", verdict->person,
                        operation->uuid);
    }
    return true;
}

static bool check_seen(const Run *run, Seen seen, GError **error)
{
    const Operation *operation = run->operation;
    if (!check_undecided(run->ledger, operation, seen, error))
        return false;
    int wave = operation->wave + 1;
    if (seen.has_wave && seen.wave != wave)
        return fail(error, ERR_CONFLICT, "operation %.8s is at wave %d, not %d; look at it again",
                    operation->uuid, wave, seen.wave);
    return seen.hold == HOLD_NONE || seen.hold == phase_hold(operation->phase) ||
           fail(error, ERR_CONFLICT, "operation %.8s is not held for '%s'; look at it again",
                operation->uuid, HOLD_NAMES[seen.hold]);
}

/* Whether the person asked for the operation, or for one that it retries. */
static bool has_asked_for(Ledger *ledger, const Operation *operation, const char *person)
{
    bool has_asked = g_strcmp0(person, operation->requester) == 0;
    for (g_autofree char *uuid = g_strdup(operation->retry_of); uuid && !has_asked;) {
        g_autoptr(Operation) earlier = ledger->operation(ledger, uuid);
        has_asked = earlier && g_strcmp0(person, earlier->requester) == 0;
        string_replace(&uuid, earlier ? earlier->retry_of : NULL);
    }
    return has_asked;
}

/* Whether the person is an author of the change that the operation carries on. */
static bool has_made_change(const Run *run, const char *person)
{
    Ledger *ledger = run->ledger;
    if (!run->change)
        return false;
    int revision = run->change->revision;
    g_autofree char *proposer = revision > run->set->cleared_revision
                                    ? ledger->proposer(ledger, run->set->id, revision)
                                    : NULL;
    g_autoptr(GPtrArray) earlier = ledger->operations_of_change(ledger, run->change);
    FOR_EACH (const Operation, other, earlier) {
        const KindTraits *does = operation_traits(other);
        if ((does->overrides || does->removes) && g_strcmp0(person, other->requester) == 0)
            return true;
    }
    return g_strcmp0(person, proposer) == 0;
}

static bool check_approver(Ledger *ledger, const Guards *guards, const Operation *operation,
                           const char *person, GError **error)
{
    return !guards->separate_approver || !has_asked_for(ledger, operation, person) ||
           fail(error, ERR_DENIED,
                "the set needs approval from someone other than the requester, %s", person);
}

static bool awaits_a_verdict(const Operation *operation)
{
    return operation->phase == PHASE_AWAITING_APPROVAL || operation->phase == PHASE_AT_GATE;
}

static void add_verdict(Ledger *ledger, const Operation *operation, bool approved,
                        const char *person, const char *reason, gint64 now)
{
    ledger->add_verdict(
        ledger, operation->id,
        &(Verdict){approved, operation->wave + 1, (char *)person, now, (char *)reason});
}

static bool refuse_approval(const Operation *operation, GError **error)
{
    const char *state = operation->phase == PHASE_PLANNING ? "still being planned"
                        : operation->phase == PHASE_AWAITING_RESUME
                            ? "waiting for 'stackfan op resume'"
                            : OPERATION_STATUS_NAMES[operation_status(operation)];
    return fail(error, ERR_CONFLICT, "operation %.8s is not waiting for approval; it is %s",
                operation->uuid, state);
}

static bool check_approval(const Run *run, const LifecycleEvent *event, GError **error)
{
    const Operation *operation = run->operation;
    if (!check_seen(run, event->seen, error))
        return false;
    if (!awaits_a_verdict(operation))
        return refuse_approval(operation, error);
    if (!check_approver(run->ledger, &run->guards, operation, event->person, error))
        return false;
    return !run->guards.separate_approver || !has_made_change(run, event->person) ||
           fail(error, ERR_DENIED,
                "the set needs approval from someone other than %s, who asked for the change "
                "that this operation carries on",
                event->person);
}

bool approval_approve(Run *run, const LifecycleEvent *event, GError **error)
{
    Operation *operation = run->operation;
    if (!check_approval(run, event, error))
        return false;
    add_verdict(run->ledger, operation, true, event->person, event->reason, run->now->wall);
    string_replace(&operation->approver, event->person);
    operation->breaks_freezes = MAX(operation->breaks_freezes, event->breaks_freezes);
    if (operation->phase == PHASE_AT_GATE)
        stages_end_pause(run);
    else
        run_move(run, PHASE_SCREENING, NULL);
    return true;
}

bool approval_stop(Run *run, const LifecycleEvent *event, GError **error)
{
    const Operation *operation = run->operation;
    if (!check_seen(run, event->seen, error))
        return false;
    g_autofree char *message = NULL;
    if (awaits_a_verdict(operation)) {
        add_verdict(run->ledger, operation, false, event->person, event->reason, run->now->wall);
        message = operation->phase == PHASE_AT_GATE
                      ? g_strdup_printf("Rejected by %s at the gate after wave %d.", event->person,
                                        operation->wave + 1)
                      : g_strdup_printf("Rejected by %s.", event->person);
    } else if (event->reason) {
        /* A stop is no decision, so the outcome carries its reason. */
        message = g_strdelimit(g_strdup_printf("Stopped by %s (%s).", event->person, event->reason),
                               "\r\n", ' ');
    }
    run_stop(run, event->interrupts, message);
    return true;
}

bool approval_refuse_ended(Ledger *ledger, const LifecycleEvent *event, GError **error)
{
    g_autoptr(Operation) operation = ledger->operation(ledger, event->operation_uuid);
    if (!operation)
        return fail(error, ERR_NOT_FOUND, "operation %.8s is gone", event->operation_uuid);
    if (!check_undecided(ledger, operation, event->seen, error))
        return false;
    return event->kind == LIFECYCLE_APPROVE
               ? refuse_approval(operation, error)
               : fail(error, ERR_CONFLICT, "operation %.8s has already ended, as %s",
                      operation->uuid, OPERATION_STATUS_NAMES[operation_status(operation)]);
}

bool approval_would_take(Ledger *ledger, const LifecycleEvent *event, GError **error)
{
    const Moment now = {0};
    g_autoptr(Operation) operation = ledger->operation(ledger, event->operation_uuid);
    g_autoptr(Run) run = operation && !phase_is_finished(operation->phase)
                             ? run_new(ledger, g_steal_pointer(&operation), &now)
                             : NULL;
    if (!run)
        return approval_refuse_ended(ledger, event, error);
    return event->kind == LIFECYCLE_APPROVE ? check_approval(run, event, error)
                                            : check_seen(run, event->seen, error);
}

void approval_resume(Run *run, const LifecycleEvent *event)
{
    Ledger *ledger = run->ledger;
    Operation *operation = run->operation;
    g_autofree char *denial = ledger->denial(ledger, run->set, operation, NULL);
    if (denial)
        ledger->set_actor(ledger, operation, event->actor);
    /* The right to break a freeze was the earlier actor's. */
    Id breaks_freezes = MAX(denial ? 0 : operation->breaks_freezes, event->breaks_freezes);
    if (breaks_freezes != operation->breaks_freezes) {
        operation->breaks_freezes = breaks_freezes;
        ledger->save_operation(ledger, operation);
    }
    if (operation->phase == PHASE_AWAITING_RESUME)
        run_move(run, operation->paused_in, NULL);
}

bool preview_is_open(const Operation *preview)
{
    return preview->kind == KIND_PREVIEW && preview->phase == PHASE_COMPLETE && !preview->origin &&
           !preview->follow_up && !preview->review;
}

bool preview_has_expired(const Operation *preview, gint64 now, int lifetime)
{
    return now - preview->create_time > (gint64)lifetime * 1000;
}

bool preview_check_approval(Ledger *ledger, const StackSet *set, const Operation *preview,
                            const char *person, gint64 now, int lifetime, GError **error)
{
    if (preview->review)
        return fail(error, ERR_CONFLICT,
                    "preview %.8s is part of a review; 'stackfan apply -f FILE --reviewed %.8s' "
                    "applies that",
                    preview->uuid, preview->review);
    if (preview->phase != PHASE_COMPLETE)
        return fail(error, ERR_CONFLICT,
                    "preview %.8s is %s; only one that ran to its end can be approved. %s",
                    preview->uuid, OPERATION_STATUS_NAMES[operation_status(preview)],
                    preview->status_message ? preview->status_message : "");
    if (preview->follow_up)
        return fail(error, ERR_CONFLICT,
                    "preview %.8s has already been approved, as operation %.8s", preview->uuid,
                    preview->follow_up);
    g_autofree char *age = text_duration(lifetime);
    if (preview_has_expired(preview, now, lifetime))
        return fail(error, ERR_CONFLICT,
                    "the approval has lapsed: preview %.8s is over %s old. Preview again",
                    preview->uuid, age);
    Guards guards = ledger->guards(ledger, set, NULL);
    return check_approver(ledger, &guards, preview, person, error);
}

void preview_note_approval(Ledger *ledger, Operation *preview, const Operation *applier,
                           const char *reason, gint64 now)
{
    string_replace(&preview->follow_up, applier->uuid);
    ledger->save_operation(ledger, preview);
    add_verdict(ledger, preview, true, applier->approver, reason, now);
    add_verdict(ledger, applier, true, applier->approver, reason, now);
}

bool preview_reject(Ledger *ledger, const char *uuid, const char *person, const char *reason,
                    gint64 now, GError **error)
{
    g_autoptr(Operation) preview = ledger->operation(ledger, uuid);
    if (!preview || !preview_is_open(preview))
        return fail(error, ERR_CONFLICT, "preview %.8s has just been approved or rejected", uuid);
    g_autofree char *message =
        g_strdup_printf("Rejected by %s. %s", person, preview->status_message);
    add_verdict(ledger, preview, false, person, reason, now);
    phase_move(ledger, preview, PHASE_STOPPED, message);
    ledger->discard_plans(ledger, uuid);
    return true;
}
