#include "lifecycle/overrides.h"

#include "lifecycle/continuation.h"
#include "lifecycle/outcomes.h"
#include "lifecycle/samples.h"

static void take_samples(const Run *run, Samples *waves)
{
    Ledger *ledger = run->ledger;
    EACH_RECORD (const Member, member, ledger, members, run->change->id) {
        if (member->wave < 0 || !run->guards.waves[member->wave].is_stage ||
            waves[member->wave].count == MOST_SAMPLES ||
            (member->awaits_canary && member->wave > 0))
            continue;
        g_autoptr(Task) task = ledger->task_at(ledger, run->operation->id, PLACE_OF(member));
        g_autoptr(Instance) instance = ledger->instance(ledger, run->set->id, PLACE_OF(member));
        Id inputs_id = task_is_live(task) ? task->inputs_id
                       : instance         ? instance->stack.attempted_inputs_id
                                          : 0;
        if (inputs_id)
            samples_add(ledger, &waves[member->wave], inputs_id);
    }
}

/* The first wave before the task's that has all the overrides which are new to it; or -1. One that
   is skipped comes after them all. */
static int find_canary_wave(Ledger *ledger, const Samples *waves, const Task *task, Id good)
{
    for (int wave = 0; wave < (task->wave < 0 ? MAX_WAVES : task->wave); wave++)
        if (samples_have_new_overrides(ledger, &waves[wave], good, task->inputs_id))
            return wave;
    return -1;
}

/* Moves the member to `apart`, so that this run's checks do not count for it. */
static void set_apart(Run *run, Task *task, Member *member, Change *apart)
{
    Ledger *ledger = run->ledger;
    outcome_skip(run, task, CAUSE_STAGED,
                 "Its new overrides have not passed their waves, and no canary has them any more. "
                 "Ask for them again with the canary among the targets, give it others, or go "
                 "round with --no-waves.");
    if (!apart->id)
        ledger->save_change(ledger, apart);
    member->wave = -1;
    member->state = MEMBER_PENDING;
    ledger->save_member(ledger, apart->id, member);
    ledger->delete_member(ledger, run->change->id, PLACE_OF(task));
}

static void match(Run *run, const Samples *waves, Task *task, Change *apart)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Instance) instance =
        task->wave != 0 && task->inputs_id &&
                (task->status == TASK_WAITING || task->status == TASK_SKIPPED)
            ? run_instance(run, task)
            : NULL;
    Id good = instance ? instance->stack.good_inputs_id : 0;
    g_autoptr(Member) member = instance && !ledger->same_overrides(ledger, good, task->inputs_id)
                                   ? ledger->member(ledger, run->change->id, PLACE_OF(task))
                                   : NULL;
    if (!member)
        return;
    int wave = find_canary_wave(ledger, waves, task, good);
    if (wave >= 0) {
        member->awaits_canary = !(run->change->passed >> wave & 1);
        ledger->save_member(ledger, run->change->id, member);
    } else if (member->awaits_canary && task->status == TASK_WAITING) {
        set_apart(run, task, member, apart);
    }
}

bool overrides_match_canaries(Run *run)
{
    if (!run->change->overrides || run->does->removes)
        return false;
    Samples waves[MAX_WAVES + 1] = {0};
    take_samples(run, waves);
    Change apart = {.set_id = run->set->id,
                    .overrides = true,
                    .revision = run->change->revision,
                    .waves = run->change->waves,
                    .own_waves = run->change->own_waves};
    EACH_RECORD (Task, task, run->ledger, tasks, run->operation->id)
        match(run, waves, task, &apart);
    /* An instance that cannot be read fails its own task. */
    g_free(run->ledger->damage(run->ledger));
    return apart.id != 0;
}
