#include "lifecycle/member_results.h"

/* An instance with undeployed overrides stays a member. Otherwise a later operation would deploy
 * them with no waves. */
bool member_has_moved_out(const Run *run, const Task *task)
{
    if (g_strcmp0(task->cause, CAUSE_MOVED) != 0)
        return false;
    g_autoptr(Instance) instance = run_instance(run, task);
    return !instance || run->does->removes ||
           !has_undeployed_overrides(run->ledger, run->set->id, instance);
}

void member_leave_wave(Member *member)
{
    member->wave = -1;
    member->state = MEMBER_PENDING;
}

void members_note_task(const Run *run, const Task *task, bool had_job)
{
    Ledger *ledger = run->ledger;
    bool never_ran = task->status == TASK_CANCELLED && !had_job;
    g_autoptr(Member) member = task->wave < 0 || never_ran
                                   ? NULL
                                   : ledger->member(ledger, run->change->id, PLACE_OF(task));
    if (!member)
        return;
    /* A lapsed plan and an interrupted job have proved nothing, and count against the wave. */
    if (task->status != TASK_SKIPPED || g_strcmp0(task->cause, CAUSE_LAPSED) == 0)
        member->state = task->status == TASK_COMPLETE ? MEMBER_REACHED : MEMBER_TRIED;
    else if (member->state == MEMBER_PENDING ||
             (member->state == MEMBER_TRIED &&
              (ledger->inactivity(ledger, task->account_id) ||
               g_strcmp0(task->cause, CAUSE_EXEMPT) == 0 ||
               g_strcmp0(task->cause, CAUSE_REGION_DISABLED) == 0)))
        member_leave_wave(member);
    if (member->state == MEMBER_PENDING && member_has_moved_out(run, task))
        ledger->delete_member(ledger, run->change->id, PLACE_OF(task));
    else
        ledger->save_member(ledger, run->change->id, member);
}
