#include "lifecycle/retries.h"

#include "lifecycle/staging.h"

/* A request that was refused, or reached no instance, proposes its revision again. */
static bool inherit_revision(const StackSet *set, const Operation *original, Operation *retry,
                             GError **error)
{
    bool proposes = original->proposed_revision && (!original->accepted || original->withdrawn);
    bool rests_on_set =
        proposes || (!original->accepted && !original->repeats && original->revision);
    retry->revision = original->revision;
    if (!original->overtaken && !revision_number_is_private(original->revision) &&
        (!rests_on_set || set->latest_revision == original->base_revision ||
         set->latest_revision == original->proposed_revision)) {
        retry->proposed_revision = proposes && set->latest_revision == original->base_revision
                                       ? original->proposed_revision
                                       : 0;
        return true;
    }
    return fail(error, ERR_CONFLICT,
                "the set has changed since operation %.8s was asked for, and nothing of that was "
                "kept; ask for it again instead",
                original->uuid);
}

/* Refuses a retry of an unproved revision that a later one has replaced. Its canaries have the
 * later revision now, so each retry would choose new ones. */
static bool check_not_replaced(Ledger *ledger, const StackSet *set, const Operation *retry,
                               GError **error)
{
    return !operation_traits(retry)->staged || retry->proposed_revision ||
           retry->revision >= set->latest_revision ||
           !staging_is_held(ledger, set, retry->revision) ||
           fail(error, ERR_CONFLICT,
                "revision %d has not passed its waves, and revision %d has taken its place; "
                "'stackfan deploy %s --skip-unchanged' carries that one on",
                retry->revision, set->latest_revision, set->name);
}

bool retry_inherit(Ledger *ledger, const StackSet *set, const Operation *original, Operation *retry,
                   GError **error)
{
    if (operation_only_reads(original))
        return fail(error, ERR_INVALID,
                    "operation %.8s only read, so run 'stackfan %s' again instead", original->uuid,
                    operation_label(original));
    retry->retry_of = g_strdup(original->uuid);
    retry->review = g_strdup(original->review);
    retry->repeats = original->accepted || original->repeats;
    retry->skip_unchanged = original->skip_unchanged;
    retry->rollback_on_failure = original->rollback_on_failure;
    retry->waves = g_strdup(original->waves);
    retry->own_waves = original->own_waves;
    retry->partial = original->partial;
    retry->replaces = original->replaces;
    retry->change_id = original->change_id;
    return inherit_revision(set, original, retry, error) &&
           check_not_replaced(ledger, set, retry, error);
}

static bool is_left_undone(Ledger *ledger, const StackSet *set, const Operation *original,
                           const Task *task)
{
    static const char *const passing[] = {
        CAUSE_INOPERABLE, CAUSE_WAITING, CAUSE_RESHAPED, CAUSE_OUTDATED,        CAUSE_DENIED,
        CAUSE_STAGED,     CAUSE_ADOPTED, CAUSE_HOME,     CAUSE_REGION_DISABLED, NULL};
    static const char *const inactive[] = {CAUSE_SUSPENDED, CAUSE_MISSING, NULL};
    if (task->status != TASK_SKIPPED || !task->cause)
        return task->status == TASK_FAILED || task->status == TASK_CANCELLED;
    /* A lapsed plan is retried only if the retry will itself be planned and approved. */
    if (g_str_equal(task->cause, CAUSE_LAPSED))
        return original->review || ledger->guards(ledger, set, NULL).approval != APPROVAL_NEVER;
    return cause_postpones(task->cause) || g_strv_contains(passing, task->cause) ||
           (g_strv_contains(inactive, task->cause) &&
            !ledger->inactivity(ledger, task->account_id));
}

bool retry_takes(Ledger *ledger, const StackSet *set, const Operation *original, Task *task)
{
    if (!is_left_undone(ledger, set, original, task))
        return false;
    task->inputs_id = task->asked_inputs_id;
    /* A task that was planned while its account was away has no inputs, and stays skipped. */
    string_replace(&task->inactivity,
                   task->inputs_id ? ledger->inactivity(ledger, task->account_id) : CAUSE_DEPARTED);
    return true;
}

bool retry_has_checks_left(Ledger *ledger, const Operation *original)
{
    if (!original->change_id || original->phase == PHASE_COMPLETE || original->follow_up)
        return false;
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, original->set_id);
    FOR_EACH (const Change, change, changes)
        if (change->id == original->change_id)
            return !change->cleared;
    return false;
}

bool retry_is_too_late(Ledger *ledger, const Operation *retry)
{
    if (!retry->retry_of || operation_only_reads(retry) || !operation_traits(retry)->advances)
        return false;
    g_autoptr(GPtrArray) tallies = ledger->tallies(ledger, retry->id);
    RegionTally sum = region_tally_sum(tallies);
    g_autoptr(Operation) original = ledger->operation(ledger, retry->retry_of);
    RevisionState state = {REVISION_ACCEPTED, false, false};
    ledger->revision(ledger, retry->set_id, retry->revision, &state);
    return sum.total > 0 && sum.counts[TASK_SKIPPED] == sum.total &&
           (state.status == REVISION_WITHDRAWN || (original && original->follow_up));
}
