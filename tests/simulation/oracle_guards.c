/* Checks promise 12: guards change only as an operation has asked, with the approval that the old
   ones call for, and under no running rollout. */
#include "oracle.h"

static bool are_same(ModelGuards one, ModelGuards other)
{
    return one.approval == other.approval && one.separate_approver == other.separate_approver &&
           one.plan == other.plan && one.destroys_leavers == other.destroys_leavers;
}

static bool call_for_a_person(ModelGuards guards)
{
    const WavePlan *plan = &PLANS[guards.plan];
    return guards.approval != APPROVAL_NEVER ||
           (guards.separate_approver && (plan->waves[0].gate || plan->waves[1].gate));
}

void guards_note_by_hand(World *world, int set)
{
    world->oracle->sets[set].guards = model_guards(&world->records.sets[set]);
}

static void check_change(World *world, int index, ModelGuards before, ModelGuards after)
{
    Id asker = 0;
    for (Id id = world->records.operation_count; id > 0; id--) {
        const ModelOperation *model = model_operation(world, id);
        if (model->operation.set_id != index + 1 || operation_only_reads(&model->operation) ||
            world->oracle->operations[id].phase >= PHASE_COMPLETE)
            continue;
        if (model->operation.kind == KIND_LOOSEN && are_same(model->guards, after))
            asker = id;
        else if (model->operation.phase < PHASE_COMPLETE &&
                 (asker || world->oracle->operations[id].phase != PHASE_QUEUED))
            oracle_fail(world, 12, "the guards changed under %s", model_uuid(id));
    }
    if (!asker || (call_for_a_person(before) && !world->oracle->operations[asker].is_approved))
        oracle_fail(world, 12, "the guards of %s changed without approval", SET_NAMES[index]);
    world->oracle->operations[asker].has_changed_waves = before.plan != after.plan;
}

void guards_note_commit(World *world, int index)
{
    ModelGuards before = world->oracle->sets[index].guards;
    ModelGuards after = model_guards(&world->records.sets[index]);
    if (!are_same(before, after))
        check_change(world, index, before, after);
    if (before.plan != after.plan)
        oracle_waves_changed(world, index);
    world->oracle->sets[index].guards = after;
}

void guards_note_ending(World *world, const ModelOperation *model)
{
    /* The operation before it may have ended in the same commit. */
    if (world->oracle->operations[model->operation.id].has_changed_waves)
        oracle_waves_changed(world, (int)model->operation.set_id - 1);
    if (model->operation.kind == KIND_LOOSEN && model->operation.phase == PHASE_COMPLETE &&
        !are_same(model->guards, model_guards(model_set(world, model->operation.set_id))))
        oracle_fail(world, 12, "%s completed, and left the guards as they were",
                    model->operation.uuid);
}
