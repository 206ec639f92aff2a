#include "lifecycle/arrivals.h"

#include "lifecycle/home_region.h"
#include "lifecycle/restrictions.h"
#include "lifecycle/staging.h"

int arrival_revision(Ledger *ledger, const StackSet *set, const Instance *instance)
{
    int own = instance ? instance->stack.good_revision : 0;
    RevisionState state;
    return own > set->promoted_revision && own <= set->latest_revision &&
                   ledger->revision(ledger, set->id, own, &state) &&
                   state.status == REVISION_ACCEPTED
               ? own
               : set->promoted_revision;
}

bool arrival_has_staged_values(Ledger *ledger, const StackSet *set, const Instance *instance,
                               Place place)
{
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, set->id);
    FOR_EACH (const Change, change, changes) {
        if (change->removes || change->partial || change->cleared)
            continue;
        /* The first revision counts as promoted before it has been anywhere. */
        bool is_first = set->cleared_revision < set->promoted_revision &&
                        !(instance && instance->stack.good_inputs_id);
        g_autoptr(Member) member =
            change->overrides && instance ? ledger->member(ledger, change->id, place) : NULL;
        if (is_first || (member && member->state != MEMBER_REACHED &&
                         (!instance->stack.good_inputs_id ||
                          has_undeployed_overrides(ledger, set->id, instance))))
            return true;
    }
    return false;
}

bool arrival_has_staged_outputs(Ledger *ledger, const StackSet *set, Place place)
{
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, set->id);
    FOR_EACH (const Change, change, changes) {
        if (!change->outputs || change->partial || change->cleared)
            continue;
        g_autoptr(Member) member = ledger->member(ledger, change->id, place);
        if (!member || member->state == MEMBER_PENDING)
            return true;
    }
    return false;
}

/* No job gave an adopted stack its inputs, so the revision that it counts as having decides. */
static bool has_unproved_outputs(const StackSet *set, const Stack *stack)
{
    return stack->changed_revision
               ? stack->changed_revision > set->cleared_revision
               : stack->good_revision > MAX(set->cleared_revision, set->promoted_revision);
}

/* Whether it would take outputs from a canary of another set. */
static bool takes_unproved_outputs(Ledger *ledger, const StackSet *set, int revision, Place place)
{
    g_autoptr(GPtrArray) names = ledger->dependencies(ledger, set->id, revision);
    FOR_EACH (const char, name, names) {
        g_autoptr(StackSet) other = ledger->set_named(ledger, set, name);
        g_autoptr(Instance) source =
            other && staging_is_held(ledger, other, other->latest_revision)
                ? ledger->output_source(ledger, set->id, revision, other, place)
                : NULL;
        if (source && has_unproved_outputs(other, &source->stack))
            return true;
    }
    return false;
}

bool arrival_awaits_stages(Ledger *ledger, const StackSet *set, const Instance *instance,
                           Place place)
{
    /* An account that has moved may get values from an unproved revision that it has not had yet.
     */
    int revision = arrival_revision(ledger, set, instance);
    return staging_is_held(ledger, set, revision) ||
           takes_unproved_outputs(ledger, set, revision, place) ||
           arrival_has_staged_outputs(ledger, set, place) ||
           arrival_has_staged_values(ledger, set, instance, place);
}

static ArrivalState examine_home(Ledger *ledger, const StackSet *set, const Instance *instance)
{
    Guards guards = ledger->guards(ledger, set, NULL);
    Place place = PLACE_OF(instance);
    if (!home_shortfall(ledger, set, &guards, place, arrival_revision(ledger, set, instance)))
        return ARRIVAL_READY;
    return guards.skips_disabled_regions && home_is_disabled(ledger, set, &guards, place)
               ? ARRIVAL_OUT_OF_REACH
               : ARRIVAL_AWAITS_HOME;
}

bool arrival_awaits_consent(const StackSet *set, bool consent)
{
    return set->restored && !consent;
}

ArrivalState arrival_examine(Ledger *ledger, const StackSet *set, const Instance *instance,
                             Place place, bool consent)
{
    const Restriction *restriction = restriction_on_change(ledger, set, place, 0);
    if (restriction)
        return restriction->kind == RESTRICTION_EXEMPTION ? ARRIVAL_EXEMPT : ARRIVAL_AWAITS_RELEASE;
    if (instance && instance->stack.adopted)
        return ARRIVAL_AWAITS_PREVIEW;
    if (arrival_awaits_stages(ledger, set, instance, place))
        return ARRIVAL_AWAITS_STAGES;
    ArrivalState for_home =
        instance && instance->dormant ? examine_home(ledger, set, instance) : ARRIVAL_READY;
    if (for_home != ARRIVAL_READY)
        return for_home;
    if (!consent && !instance && ledger->was_declined(ledger, set->id, place))
        return ARRIVAL_DECLINED;
    return arrival_awaits_consent(set, consent) ? ARRIVAL_AWAITS_CONSENT : ARRIVAL_READY;
}
