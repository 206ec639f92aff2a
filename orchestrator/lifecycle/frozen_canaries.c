#include "lifecycle/frozen_canaries.h"

#include "lifecycle/home_region.h"
#include "lifecycle/restrictions.h"

/* Whether the wave would have taken any further instance that meets its condition. */
static bool has_room(const Run *run)
{
    int number = run->operation->wave;
    const Wave *wave = &run->guards.waves[number];
    int members = 0;
    for (MemberState state = 0; state < MEMBER_STATE_COUNT; state++)
        members += run->ledger->count_members(run->ledger, run->change->id, number, state);
    return wave->percentage ? members == 0 : !wave->count || members < wave->count;
}

static void consider(const Run *run, const Member *member, bool wave_has_room,
                     FrozenCanaries *found)
{
    Ledger *ledger = run->ledger;
    int wave = run->operation->wave;
    Place place = PLACE_OF(member);
    const Restriction *restriction = restriction_on_run(run, place);
    g_autoptr(Task) task = ledger->task_at(ledger, run->operation->id, place);
    const char *cause = restriction ? restriction_cause(restriction) : task ? task->cause : NULL;
    if (!cause || !cause_postpones(cause) || g_str_equal(cause, CAUSE_EXEMPT) ||
        ledger->inactivity(ledger, place.account_id))
        return;
    /* A failure of this very operation stays one. */
    if (task && task->status == TASK_FAILED)
        return;
    int own = member->wave >= 0 ? member->wave : task ? task->wave : -1;
    if (own >= 0 ? own != wave : !wave_has_room || !(home_wave_mask(run, place) >> wave & 1))
        return;
    /* One that follows its home instance waits for that, whatever has come over its own place. */
    const Restriction *on_home =
        task && g_strcmp0(task->cause, CAUSE_HELD_BACK) == 0 && *run->guards.home_region
            ? restriction_on_run(run, (Place){place.account_id, run->guards.home_region})
            : NULL;
    if (on_home && on_home->kind == RESTRICTION_EXEMPTION)
        return;
    restriction = restriction ? restriction : on_home;
    found->tried += member->state == MEMBER_TRIED;
    if (found->held_by <= 0) {
        found->held_by = restriction ? restriction->id : -1;
        found->cause = g_intern_string(cause); /* it outlives the task */
    }
}

static bool has_postponed_tasks(const Run *run)
{
    g_autoptr(GPtrArray) page = run->ledger->postponed_tasks(run->ledger, run->operation->id, 0);
    return page->len > 0;
}

FrozenCanaries frozen_canaries_find(const Run *run)
{
    Ledger *ledger = run->ledger;
    FrozenCanaries found = {0};
    if (!run->guards.waves[run->operation->wave].is_stage ||
        !(ledger->restriction_mark(ledger) || has_postponed_tasks(run)))
        return found;
    bool wave_has_room = has_room(run);
    EACH_RECORD (const Member, member, ledger, members, run->change->id)
        if (member->state != MEMBER_REACHED &&
            (member->wave < 0 || member->wave == run->operation->wave))
            consider(run, member, wave_has_room, &found);
    return found;
}

void frozen_canaries_hold_back(Run *run, FrozenCanaries canaries)
{
    const char *words = g_str_equal(canaries.cause, CAUSE_FROZEN) ? "is frozen"
                        : g_str_equal(canaries.cause, CAUSE_CHECKED_OUT)
                            ? "is checked out"
                            : "must follow a frozen, exempt or checked-out one";
    g_autofree char *message =
        g_strdup_printf("Held back at wave %d, which cannot pass while an instance of it %s.",
                        run->operation->wave + 1, words);
    run->operation->held_by = canaries.held_by;
    run_stop(run, false, message);
}
