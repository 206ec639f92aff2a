#include "lifecycle/staging.h"

bool staging_applies(Ledger *ledger, const Operation *operation)
{
    if (operation_only_reads(operation))
        return false;
    if (operation->kind != KIND_ROLLBACK)
        return operation_traits(operation)->staged;
    if (operation->own_waves && operation->waves)
        return true;
    /* A return to a revision that was never proved is a deployment of it. The first counts as
       promoted from the start. */
    RevisionState state;
    if (!ledger->revision(ledger, operation->set_id, operation->revision, &state) || state.cleared)
        return false;
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, operation->set_id);
    FOR_EACH (const Change, change, changes)
        if (change->revision == operation->revision && !change->cleared && !change->partial)
            return true;
    return !state.promoted;
}

static RevisionState state_of(Ledger *ledger, const Change *change)
{
    RevisionState state = {REVISION_ACCEPTED, false, false};
    return ledger->revision(ledger, change->set_id, change->revision, &state)
               ? state
               : (RevisionState){REVISION_ACCEPTED, true, false};
}

bool staging_holds(Ledger *ledger, const StackSet *set, const Change *change, int revision)
{
    RevisionState state = state_of(ledger, change);
    if (change->removes || change->partial || change->cleared || state.cleared)
        return false;
    return change->revision == revision ||
           (change->revision < revision && change->revision > set->cleared_revision &&
            state.status != REVISION_WITHDRAWN);
}

bool staging_is_held(Ledger *ledger, const StackSet *set, int revision)
{
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, set->id);
    FOR_EACH (const Change, change, changes)
        if (staging_holds(ledger, set, change, revision))
            return true;
    return false;
}

bool staging_is_driven_by_another(Ledger *ledger, const Change *change, Id operation_id)
{
    g_autoptr(GPtrArray) unfinished = ledger->unfinished(ledger, change->set_id);
    FOR_EACH (const Operation, other, unfinished)
        if (other->id != operation_id && other->change_id == change->id && other->wave >= 0)
            return true;
    return false;
}

void staging_retire(Ledger *ledger, Change *change)
{
    if (change->removes || change->partial || change->cleared || state_of(ledger, change).cleared) {
        ledger->delete_change(ledger, change->id);
        return;
    }
    EACH_RECORD (const Member, member, ledger, members, change->id)
        ledger->delete_member(ledger, change->id, PLACE_OF(member));
    change->overrides = change->outputs = false;
    change->passed = 0;
    ledger->save_change(ledger, change);
}

/* Whether the operation continues the change even though they share no place. */
static bool continues(const Operation *operation, const Change *change)
{
    const KindTraits *does = operation_traits(operation);
    if (change->removes || change->revision != operation->revision ||
        g_strcmp0(change->waves, operation->waves) != 0)
        return false;
    return change->cleared ? change->owed != 0 : change->overrides && does->overrides;
}

/* As staging_related, but a targeted apply also finds the whole changes that it brings part of. */
static GPtrArray *find_carried(Ledger *ledger, const StackSet *set, const Operation *operation)
{
    GPtrArray *changes = ledger->changes(ledger, set->id);
    for (guint i = changes->len; i-- > 0;) {
        const Change *change = changes->pdata[i];
        bool builds_on =
            staging_holds(ledger, set, change, operation->revision) || continues(operation, change);
        if (change->removes != operation_traits(operation)->removes ||
            (change->partial && !operation->partial) ||
            !(builds_on || change->id == operation->change_id ||
              ledger->change_touches(ledger, change->id, operation->id)))
            g_ptr_array_remove_index(changes, i);
    }
    return changes;
}

GPtrArray *staging_related(Ledger *ledger, const StackSet *set, const Operation *operation)
{
    GPtrArray *changes = find_carried(ledger, set, operation);
    for (guint i = changes->len; i-- > 0;)
        if (((const Change *)changes->pdata[i])->partial != operation->partial)
            g_ptr_array_remove_index(changes, i);
    return changes;
}

/* A member can also count as tried for what it had of a change that this one has absorbed. */
static bool has_had_a_job_for(Ledger *ledger, const StackSet *set, const Member *member)
{
    g_autoptr(Instance) instance = ledger->instance(ledger, set->id, PLACE_OF(member));
    Id attempted = instance ? instance->stack.attempted_inputs_id : 0;
    return attempted && member->content &&
           g_str_has_prefix(member->content, ledger->inputs(ledger, attempted).hash);
}

/* An instance that has come since the change last ran is none of its members yet. */
static bool is_to_join(Ledger *ledger, const StackSet *set, const Change *change, Place place)
{
    if (!staging_holds(ledger, set, change, set->latest_revision))
        return false;
    g_autoptr(GPtrArray) members = ledger->members(ledger, change->id, 0);
    g_autoptr(Instance) instance = members->len ? ledger->instance(ledger, set->id, place) : NULL;
    return instance && instance->stack.good_revision < change->revision &&
           ledger->would_change(ledger, set, change->revision, instance);
}

bool staging_has_yet_to_reach(Ledger *ledger, const StackSet *set, Place place)
{
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, set->id);
    FOR_EACH (const Change, change, changes) {
        if (change->removes || change->partial || change->cleared)
            continue;
        g_autoptr(Member) member = ledger->member(ledger, change->id, place);
        if (member ? member->state == MEMBER_PENDING ||
                         (member->state == MEMBER_TRIED && member->wave != 0 &&
                          !has_had_a_job_for(ledger, set, member))
                   : is_to_join(ledger, set, change, place))
            return true;
    }
    return false;
}

/* Whether the operation's revision still holds some of what the change altered. */
static bool carries(Ledger *ledger, const StackSet *set, const Operation *operation,
                    const Change *change)
{
    int proved = MAX(set->cleared_revision, 1);
    if (change->revision > operation->revision && operation->revision)
        return change->overrides;
    return change->overrides || change->revision <= proved ||
           change->revision == operation->revision ||
           ledger->carries(ledger, set->id, proved, change->revision, operation->revision);
}

/* The waves that a request gave to an unfinished change which this operation carries; or NULL.
   Those of its own revision come first, and then the newest. */
static char *inherited_waves(Ledger *ledger, const StackSet *set, const Operation *operation)
{
    g_autoptr(GPtrArray) related = find_carried(ledger, set, operation);
    const Change *chosen = NULL;
    FOR_EACH (const Change, change, related) {
        bool is_outranked = chosen && chosen->revision == operation->revision &&
                            change->revision != operation->revision;
        if (change->own_waves && !change->cleared && !is_outranked &&
            carries(ledger, set, operation, change))
            chosen = change;
    }
    return chosen ? g_strdup(chosen->waves) : NULL;
}

void staging_choose(Ledger *ledger, const StackSet *set, Operation *operation)
{
    if (operation->own_waves || !staging_applies(ledger, operation))
        return;
    g_autofree char *inherited = inherited_waves(ledger, set, operation);
    g_autofree char *of_set = ledger->set_waves(ledger, set);
    /* A retry keeps the waves that the set had, if it has none now. */
    if (inherited || of_set)
        string_replace(&operation->waves, inherited ? inherited : of_set);
    operation->own_waves = inherited != NULL;
    if (inherited)
        ledger->add_notice(ledger, operation,
                           "This carries on a change that has not passed its waves, so it goes "
                           "through them. --no-waves or --wave goes round.");
    ledger->save_operation(ledger, operation);
}

char *staging_describe_bypass(Ledger *ledger, const StackSet *set, const Operation *operation)
{
    if (!staging_applies(ledger, operation))
        return NULL;
    const char *means = operation->waves ? "with other waves" : "with no waves";
    g_autoptr(GPtrArray) related = find_carried(ledger, set, operation);
    FOR_EACH (const Change, change, related)
        if (!change->cleared && g_strcmp0(change->waves, operation->waves) != 0 &&
            carries(ledger, set, operation, change))
            return g_strconcat("went round the waves of an unfinished change, ", means, NULL);
    g_autofree char *of_set = ledger->set_waves(ledger, set);
    return of_set && g_strcmp0(of_set, operation->waves) != 0
               ? g_strconcat("went round the set's waves, ", means, NULL)
               : NULL;
}
