#include "lifecycle/screening.h"

#include "lifecycle/acceptance.h"
#include "lifecycle/arrivals.h"
#include "lifecycle/catch_up.h"
#include "lifecycle/disabled_regions.h"
#include "lifecycle/findings.h"
#include "lifecycle/home_region.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/restrictions.h"
#include "lifecycle/reviews.h"
#include "lifecycle/skips.h"
#include "lifecycle/staging.h"

/* One task under examination. Each check below returns false once it has finished the task. */
typedef struct {
    Run *run;
    Task *task;
    Instance *instance;
    bool starting;                  /* its job is about to start */
    const Restriction *restriction; /* on its place, or NULL */
} Screening;

const char *screening_inactivity(Ledger *ledger, const Task *task)
{
    const char *cause = ledger->inactivity(ledger, task->account_id);
    /* An account that was inactive at the request stays skipped, since a deletion's consent did not
     * cover it. */
    return cause ? cause : task->inactivity;
}

static bool skip(const Screening *c, const char *cause, const char *reason)
{
    outcome_skip(c->run, c->task, cause, reason ? reason : skip_reason(cause));
    return false;
}

/* Clears the instance's placement, so that auto-deploy looks at the account again. */
static void forget_placement(const Screening *c)
{
    if (!c->instance || run_only_reads(c->run))
        return;
    string_replace(&c->instance->placement, "");
    c->run->ledger->save_instance(c->run->ledger, c->instance);
}

static bool check_unrestricted(const Screening *c)
{
    if (!c->restriction)
        return true;
    if (c->run->does->follows_org)
        forget_placement(c);
    restriction_skip(c->run, c->task, c->restriction);
    return false;
}

/* Leaves the instance behind the rest, for auto-deploy or a later deployment to catch up. */
static bool leave_behind(const Screening *c, const char *cause, const char *reason)
{
    if (!check_unrestricted(c))
        return false;
    if (!c->instance || c->run->does->inputs == INPUTS_LAST_GOOD)
        return skip(c, cause, reason);
    outcome_finish(c->run, c->task, TASK_SKIPPED, cause, reason ? reason : skip_reason(cause));
    if (c->instance->status != INSTANCE_INOPERABLE)
        outcome_show(c->run, c->task, c->instance, INSTANCE_CANCELLED);
    return false;
}

static bool check_readable(const Screening *c)
{
    g_autofree char *damage = c->run->ledger->damage(c->run->ledger);
    if (!damage)
        return true;
    g_autofree char *reason = damage_at(PLACE_OF(c->task), damage);
    outcome_finish(c->run, c->task, TASK_FAILED, NULL, reason);
    if (c->instance && c->instance->status != INSTANCE_INOPERABLE)
        outcome_show(c->run, c->task, c->instance, INSTANCE_FAILED);
    return false;
}

static Task *planned_task(const Screening *c)
{
    Ledger *ledger = c->run->ledger;
    return c->run->preview_id ? ledger->task_at(ledger, c->run->preview_id, PLACE_OF(c->task))
                              : NULL;
}

static bool check_place(const Screening *c)
{
    Run *run = c->run;
    Ledger *ledger = run->ledger;
    if ((!run->does->advances && !run->does->removes) ||
        ledger->inactivity(ledger, c->task->account_id))
        return true;
    unsigned coverage = ledger->coverage(ledger, run->operation, PLACE_OF(c->task));
    /* An approved preview is held to the scope as it was when the preview was made. */
    g_autoptr(Task) planned = run->does->advances && !run->does->creates ? planned_task(c) : NULL;
    if (!skip_for_move(run->operation, c->task, coverage) &&
        !(planned && skip_for_move(run->operation, planned, coverage)))
        return true;
    bool in_scope = coverage & COVERED_BY_SCOPE;
    /* A new, empty instance outside the scope is removed, or the next deployment would fill it. */
    bool is_unused = run->does->creates && !in_scope && !run_only_reads(run) && c->instance &&
                     c->instance->latest_operation_id == run->operation->id &&
                     !c->instance->stack.attempted_inputs_id &&
                     c->instance->stack.resource_count == 0;
    if (is_unused)
        ledger->remove_instance(ledger, run->set->id, c->instance, true, true);
    else
        forget_placement(c);
    return skip(
        c, CAUSE_MOVED,
        run->does->removes && in_scope
            ? "The account has moved since the request, and is in the scope where it is now."
            : "The account has moved or changed since the request, and is no longer among "
              "its targets.");
}

static void drop(const Screening *c)
{
    Run *run = c->run;
    if (run_only_reads(run)) {
        findings_note_forgetting(run, c->task, c->instance);
        return;
    }
    run->ledger->remove_instance(run->ledger, run->set->id, c->instance, run->does->forgets,
                                 run->does->follows_org || !(c->task->coverage & COVERED_BY_SCOPE));
    outcome_finish(run, c->task, TASK_COMPLETE, NULL,
                   run->does->forgets ? "resources retained, state archived"
                                      : "nothing to destroy");
}

static bool check_account(const Screening *c)
{
    Run *run = c->run;
    Ledger *ledger = run->ledger;
    const char *inactivity = screening_inactivity(ledger, c->task);
    const char *cause = skip_cause(run->operation, c->task, c->instance, inactivity);
    /* A person has taken an exempt or checked-out instance in hand, so its troubles are no news. */
    bool is_in_hand = c->restriction && c->restriction->kind != RESTRICTION_FREEZE &&
                      g_strcmp0(cause, CAUSE_DELETED) != 0 &&
                      g_strcmp0(cause, CAUSE_SUPERSEDED) != 0;
    /* Catching up must not destroy in an account that the deletion's consent did not cover. */
    bool lacks_consent = run->does->removes && inactivity && cause;
    if (is_in_hand && !lacks_consent && (cause || run_only_reads(run)))
        return check_unrestricted(c);
    if (cause && cause == inactivity)
        return leave_behind(&(Screening){run, c->task, c->instance, c->starting, NULL}, cause,
                            NULL);
    if (cause)
        return skip(c, cause, NULL);
    g_autofree char *denial =
        inactivity && !run->does->forgets && ledger->inactivity(ledger, c->task->account_id)
            ? NULL
            : ledger->denial(ledger, run->set, run->operation, c->task->account_id);
    if (denial)
        return skip(c, CAUSE_DENIED, denial);
    /* An inactive account gets this far only if its stack is empty, and then no job is needed. */
    if (run->does->forgets || inactivity) {
        if (!check_unrestricted(c))
            return false;
        if (!review_allows_drop(run, c->task))
            return skip(c, CAUSE_LAPSED, "Its removal was not planned, so nobody has seen it.");
        drop(c);
        return false;
    }
    return true;
}

/* Auto-deploy and rollbacks have no waves, so they must not carry a change that waits for some. */
static bool check_not_staged(const Screening *c)
{
    Run *run = c->run;
    Ledger *ledger = run->ledger;
    Id good = c->instance ? c->instance->stack.good_inputs_id : 0;
    bool arrives = run->does->follows_org && run->does->creates;
    bool brings_more = run->does->restores && !run->operation->waves &&
                       !(good && ledger->same_overrides(ledger, good, c->task->inputs_id));
    if (arrives && arrival_awaits_stages(ledger, run->set, c->instance, PLACE_OF(c->task)))
        return leave_behind(c, CAUSE_STAGED, NULL);
    /* A targeted apply has canaries of its own, so it would take a change round those it has.
       A further attempt takes it nowhere new. */
    if (run->operation->partial && run->operation->waves && !c->task->retries &&
        staging_has_yet_to_reach(ledger, run->set, PLACE_OF(c->task)))
        return check_unrestricted(c) && skip(c, CAUSE_STAGED, NULL);
    return !brings_more ||
           !arrival_has_staged_values(ledger, run->set, c->instance, PLACE_OF(c->task)) ||
           skip(c, CAUSE_STAGED, NULL);
}

/* Whether the inputs that the request made must still be right. Reading them again is costly. */
static bool has_fresh_inputs(const Screening *c)
{
    const Run *run = c->run;
    return !c->starting && run->does->staged && !run->operation->retry_of &&
           !run->has_dependencies && c->task->inputs_id &&
           !run->ledger->account_differs(run->ledger, c->task);
}

/* Brings the task's inputs up to date. If they change after the waves are assigned, the task is
 * skipped, since the new inputs have not passed the waves. */
static bool settle_inputs(const Screening *c)
{
    Run *run = c->run;
    Ledger *ledger = run->ledger;
    InputsSource source = run->does->inputs;
    if (source == INPUTS_LAST_GOOD && c->instance)
        ledger->set_task_inputs(ledger, c->task, c->instance->stack.good_inputs_id);
    if (source == INPUTS_LAST_GOOD || source == INPUTS_AS_ASKED)
        return true;
    FreshInputs fresh = ledger->fresh_inputs(
        ledger, run->set, c->task,
        operation_plans_for_review(run->operation) ? INPUTS_OF_REVIEW : source);
    g_autofree char *obstacle = fresh.obstacle;
    if (!check_readable(c))
        return false;
    if (fresh.place_differs)
        forget_placement(c);
    if (fresh.place_differs && run->does->restores && !run->operation->waves &&
        staging_is_held(ledger, run->set, ledger->inputs(ledger, fresh.id).revision))
        return skip(c, CAUSE_STAGED, NULL);
    if (obstacle && !c->restriction && disabled_region_skip_as_upstream(run, c->task, c->instance))
        return false;
    if (obstacle)
        return leave_behind(c, fresh.is_deferred ? CAUSE_DEFERRED : CAUSE_WAITING, obstacle);
    if (run->does->restores && !run->operation->waves && c->instance && source == INPUTS_OF_TODAY &&
        !ledger->same_outputs(ledger, c->instance->stack.good_inputs_id, fresh.id) &&
        arrival_has_staged_outputs(ledger, run->set, PLACE_OF(c->task)))
        return skip(c, CAUSE_STAGED, NULL);
    if (fresh.id != c->task->inputs_id && c->starting && !run_only_reads(run))
        return leave_behind(c, CAUSE_OUTDATED,
                            fresh.place_differs
                                ? "Its values have changed since the operation began, as the "
                                  "account has moved or changed."
                                : "Another set's outputs have changed since the operation began.");
    ledger->set_task_inputs(ledger, c->task, fresh.id);
    return true;
}

/* A request takes its overrides from the instance. If it then waited for a rollback that took them
   away, it must not bring them back. */
static bool check_overrides(const Screening *c)
{
    const Run *run = c->run;
    bool may_have_waited =
        run->set->parallel_operations || run->operation->preview || run_only_reads(run);
    if (c->starting || !may_have_waited || !c->instance || !run->does->advances ||
        run->does->overrides || c->instance->changed_by > run->operation->id ||
        !run->ledger->overrides_differ(run->ledger, run->set->id, c->instance, c->task->inputs_id))
        return true;
    return leave_behind(c, CAUSE_OUTDATED,
                        "Its overrides have been rolled back since the request.");
}

static bool check_revision(const Screening *c, const InputsMark *inputs)
{
    Run *run = c->run;
    RevisionState state = {REVISION_ACCEPTED, false, false};
    if (!run->does->advances || (!run->operation->accepted && run->operation->proposed_revision) ||
        !revision_number_is_public(inputs->revision))
        return true;
    run->ledger->revision(run->ledger, run->set->id, inputs->revision, &state);
    return (state.status != REVISION_WITHDRAWN && inputs->revision <= run->set->latest_revision) ||
           skip(c, CAUSE_SUPERSEDED, "Superseded: its revision has been rolled back.");
}

static bool check_changed(const Screening *c, const InputsMark *inputs)
{
    Run *run = c->run;
    Instance *instance = c->instance;
    if (c->starting || !run->operation->skip_unchanged || run->operation->partial ||
        run->operation->replaces || !instance->id || !instance->stack.last_attempt_ok ||
        instance->stack.hand_edit || g_strcmp0(inputs->hash, instance->stack.good_hash) != 0)
        return true;
    /* Only a job puts a failure right, unless the change that failed is being taken back. */
    if (instance->failed_operation_id && !run->does->restores)
        return true;
    outcome_finish(run, c->task, TASK_UNCHANGED, NULL,
                   "same inputs as its last deployment; not checked");
    if (run_only_reads(run))
        return false;
    /* Equal inputs may come from a later revision, or from the one that the set has gone back to.
 The stack is then on that revision. */
    bool advances = instance->stack.good_inputs_id != c->task->inputs_id &&
                    (run->does->restores || inputs->revision >= instance->stack.good_revision ||
                     inputs->revision == run->set->latest_revision);
    if (advances)
        outcome_mark_reached(run);
    if (advances || run->does->restores)
        outcome_settle_inputs(run, c->task, instance, false);
    if (!catch_up_outlasts(run, instance))
        outcome_mark_changed(run, instance, run->operation->id);
    outcome_show(run, c->task, instance, INSTANCE_COMPLETE);
    return false;
}

/* An earlier template knows nothing of the new addresses, whichever request brings it. */
static bool check_not_reshaped(const Screening *c)
{
    const Run *run = c->run;
    bool is_guarded = (run->does->advances || run->does->restores) && !run->operation->force;
    g_autoptr(GPtrArray) templates =
        is_guarded ? run->ledger->templates(run->ledger, run->set->id, &c->instance->stack,
                                            c->task->inputs_id)
                   : NULL;
    return !templates || !skip_as_reshaped(templates) ||
           (check_unrestricted(c) && skip(c, CAUSE_RESHAPED, NULL));
}

/* An account that has left its wave must not be changed ahead of the wave that it is now in. */
static bool check_wave(const Screening *c)
{
    const Run *run = c->run;
    int wave = c->task->wave;
    return !c->starting || wave < 0 || !run->guards.waves[wave].is_stage ||
           (home_wave_mask(run, PLACE_OF(c->task)) >> wave & 1) ||
           skip(c, CAUSE_OUTDATED,
                "The account has moved or changed, and no longer belongs to its wave.");
}

/* An instance that was exempt or checked out at the preview has no plan, and is caught up. */
static bool postpone_as_previewed(const Screening *c)
{
    Ledger *ledger = c->run->ledger;
    g_autoptr(Operation) preview = ledger->operation(ledger, c->run->operation->preview);
    g_autoptr(Task) planned =
        preview ? ledger->task_at(ledger, preview->id, PLACE_OF(c->task)) : NULL;
    if (!planned || !cause_is_restriction(planned->cause))
        return false;
    if (c->run->does->follows_org)
        forget_placement(c);
    outcome_postpone(c->run, c->task, planned->cause,
                     "It has no plan, since it was exempt or checked out when those were made.");
    return true;
}

static bool check_plan(const Screening *c)
{
    bool applies_preview = c->run->operation->preview && !(c->task->retry_marks & RETRY_REPLANS);
    g_autofree char *lapse = applies_preview ? findings_lapse(c->run, c->task, c->instance) : NULL;
    if (lapse && postpone_as_previewed(c))
        return false;
    if (lapse && disabled_region_skip_as_previewed(c->run, c->task, c->instance))
        return false;
    return !lapse || skip(c, CAUSE_LAPSED, lapse);
}

static bool check_home(const Screening *c)
{
    const char *obstacle = home_obstacle(c->run, c->task, c->instance, c->starting);
    /* Damage to the home instance fails its own task, and not this one. */
    g_free(c->run->ledger->damage(c->run->ledger));
    if (obstacle && home_is_postponed(c->run, c->task)) {
        if (c->run->does->follows_org)
            forget_placement(c);
        outcome_postpone(c->run, c->task, CAUSE_HELD_BACK,
                         "It must follow an instance of its account that is frozen, exempt or "
                         "checked out.");
        return false;
    }
    if (obstacle && disabled_region_skip_with_home(c->run, c->task, c->instance))
        return false;
    return !obstacle || (c->run->does->removes ? skip : leave_behind)(c, CAUSE_HOME, obstacle);
}

static bool examine(const Screening *c)
{
    bool is_fresh = has_fresh_inputs(c);
    if (!check_readable(c) || !check_place(c) || !check_account(c) || !check_not_staged(c) ||
        !check_wave(c) || !check_overrides(c) || !(is_fresh || settle_inputs(c)))
        return false;
    /* Only the check for unchanged instances needs the hash. */
    InputsMark inputs = is_fresh && !c->run->operation->skip_unchanged
                            ? (InputsMark){.revision = c->run->operation->revision}
                            : c->run->ledger->inputs(c->run->ledger, c->task->inputs_id);
    return check_revision(c, &inputs) &&
           (!c->instance || (check_changed(c, &inputs) && check_not_reshaped(c))) &&
           check_unrestricted(c) && (!c->instance || check_plan(c)) && check_readable(c) &&
           check_home(c);
}

/* An instance that the operation has just created already shows as waiting. */
static bool is_shown_waiting(const Run *run, const Instance *instance)
{
    return instance->status == INSTANCE_WAITING && instance->unsettled &&
           instance->latest_operation_id == run->operation->id;
}

void screening_screen(Run *run, Task *task)
{
    g_autoptr(Instance) instance = run_instance(run, task);
    /* A creation that waited behind a deletion finds its instance gone. */
    if (!instance && !run_only_reads(run) && acceptance_create(run->ledger, run->operation, task))
        instance = run_instance(run, task);
    if (!examine(
            &(Screening){run, task, instance, false, restriction_on_run(run, PLACE_OF(task))}) ||
        review_reuse_plan(run, task, instance))
        return;
    /* A forced instance stays INOPERABLE until its job starts, in case that never happens. */
    if (instance && instance->status != INSTANCE_INOPERABLE && !is_shown_waiting(run, instance))
        outcome_show(run, task, instance, INSTANCE_WAITING);
}

bool screening_confirm(Run *run, Task *task, Instance **instance)
{
    *instance = run_instance(run, task);
    return examine(
        &(Screening){run, task, *instance, true, restriction_on_run(run, PLACE_OF(task))});
}
