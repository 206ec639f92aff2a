#include "lifecycle/overrides.h"

GPtrArray *overrides_unproved(Ledger *ledger, Id set_id)
{
    GPtrArray *changes = ledger->changes(ledger, set_id);
    for (guint i = changes->len; i-- > 0;) {
        const Change *change = changes->pdata[i];
        if (!change->overrides || change->cleared)
            g_ptr_array_remove_index(changes, i);
    }
    return changes;
}

void overrides_note_request(Ledger *ledger, const GPtrArray *changes, Place place, bool differ)
{
    FOR_EACH (const Change, change, changes) {
        g_autoptr(Member) member = ledger->member(ledger, change->id, place);
        if (!member || member->overrides == OVERRIDES_NONE ||
            (!differ && member->overrides != OVERRIDES_LACK_CANARY))
            continue;
        member->overrides = differ ? OVERRIDES_REPLACED : OVERRIDES_GIVEN;
        ledger->save_member(ledger, change->id, member);
    }
}

/* The first wave that has not passed, and has lost all that had the overrides; or -1. */
static int first_lost_wave(Ledger *ledger, const Change *change)
{
    guint32 seated = 0;
    guint32 replaced = 0;
    guint32 intact = 0;
    EACH_RECORD (const Member, member, ledger, members, change->id) {
        guint32 bit = member->wave < 0 ? 0 : 1U << member->wave;
        seated |= bit;
        replaced |=
            member->overrides == OVERRIDES_REPLACED && member->state != MEMBER_PENDING ? bit : 0;
        intact |= member->overrides == OVERRIDES_GIVEN ? bit : 0;
    }
    return g_bit_nth_lsf((replaced | (change->owed & ~seated)) & ~intact & ~change->passed, -1);
}

/* Those that `asker` has a task for have been asked for again. It may be NULL. */
static void mark_those_behind(Ledger *ledger, const Change *change, const Operation *asker)
{
    int lost = first_lost_wave(ledger, change);
    if (lost < 0)
        return;
    EACH_RECORD (Member, member, ledger, members, change->id) {
        g_autoptr(Task) task = asker ? ledger->task_at(ledger, asker->id, PLACE_OF(member)) : NULL;
        if (task || member->overrides != OVERRIDES_GIVEN ||
            (member->wave >= 0 && member->wave <= lost))
            continue;
        member->overrides = OVERRIDES_LACK_CANARY;
        ledger->save_member(ledger, change->id, member);
    }
}

void overrides_note_lost_canaries(Ledger *ledger, const GPtrArray *changes,
                                  const Operation *operation)
{
    FOR_EACH (const Change, change, changes)
        mark_those_behind(ledger, change, operation);
}

void overrides_note_later_requests(const Run *run)
{
    Ledger *ledger = run->ledger;
    if (!run->set->parallel_operations || !run->change->overrides || run->change->cleared)
        return;
    EACH_RECORD (Member, member, ledger, members, run->change->id) {
        g_autoptr(Instance) instance = ledger->instance(ledger, run->set->id, PLACE_OF(member));
        if (!instance || member->overrides != OVERRIDES_GIVEN ||
            instance->changed_by <= run->operation->id)
            continue;
        member->overrides = OVERRIDES_REPLACED;
        ledger->save_member(ledger, run->change->id, member);
    }
    mark_those_behind(ledger, run->change, NULL);
}

bool overrides_lack_canary(const Run *run, const Instance *instance)
{
    Ledger *ledger = run->ledger;
    const char *waves = run->operation->waves;
    if (!waves || run->does->removes)
        return false;
    g_autoptr(GPtrArray) changes = overrides_unproved(ledger, run->set->id);
    FOR_EACH (const Change, change, changes) {
        g_autoptr(Member) member = g_str_equal(change->waves, waves)
                                       ? ledger->member(ledger, change->id, PLACE_OF(instance))
                                       : NULL;
        if (member && member->overrides == OVERRIDES_LACK_CANARY &&
            ledger->has_undeployed_overrides(ledger, run->set->id, instance))
            return true;
    }
    return false;
}
