/* Checks the rest of promise 15: a targeted apply deploys no revision, and goes round no wave. */
#include "oracle.h"

bool job_is_targeted(World *world, const ModelJob *job)
{
    return job->role == JOB_APPLIES && job->step == STEP_MAIN &&
           model_operation(world, job->operation_id)->operation.partial;
}

/* Returns the first of its own waves, from 1, that is full and has not passed; or 0. */
static int find_full_wave(const Operation *operation, const SeenOperation *seen)
{
    const WavePlan *plan = &PLANS[model_plan(operation->waves)];
    int started = 0;
    for (int place = 0; place < PLACES; place++)
        started += (int)(seen->started >> place & 1);
    for (int wave = 0, room = 0; wave < plan->count && plan->waves[wave].count; wave++) {
        room += plan->waves[wave].count;
        if (started > room && !seen->checks_passed[wave])
            return wave + 1;
    }
    return 0;
}

void targeting_check_job(World *world, const ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    world->oracle->stacks[job->stack_id].good_before_targeting =
        model_stack(world, job->stack_id)->stack.good_inputs_id;
    if (job->lacks_region)
        return;
    if (seen->needs_waves && !operation->waves)
        oracle_fail(world, 15, "%s runs without waves, and nobody asked for that", operation->uuid);
    /* A retry's waves may have passed before it. */
    int own = operation->retry_of || world->disabled ? 0 : find_full_wave(operation, seen);
    int of_change = seen->is_explicit ? 0 : spreads_find_wave_ahead(world, job);
    if (own || of_change)
        oracle_fail(world, 15, "%s reaches %s/%s before %s has passed wave %d", operation->uuid,
                    model_place(job->place).account_id, model_place(job->place).region,
                    own ? "it" : "the whole change", own ? own : of_change);
}

void targeting_note_result(World *world, const ModelJob *job)
{
    if (!job_is_targeted(world, job) || job->is_doomed || job->result.kind != RESULT_SUCCEEDED)
        return;
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    const SeenSet *seen = &world->oracle->sets[operation->set_id - 1];
    /* The next operation may have found the instance unchanged, in the same commit. */
    if (seen->watched == operation->id &&
        (model_stack(world, job->stack_id)->stack.good_inputs_id !=
             world->oracle->stacks[job->stack_id].good_before_targeting ||
         model_set(world, operation->set_id)->promoted > seen->last.promoted))
        oracle_fail(world, 15, "%s counts as having deployed its revision", operation->uuid);
}

void targeting_note_request(World *world, const Operation *operation)
{
    world->oracle->operations[operation->id].was_cleared =
        model_set(world, operation->set_id)->revisions[operation->revision].state.cleared;
    const Operation *original =
        operation->retry_of ? &model_operation(world, model_id(operation->retry_of))->operation
                            : operation;
    if (operation->partial != original->partial || operation->replaces != original->replaces)
        oracle_fail(world, 15, "%s is for other addresses than %s", operation->uuid,
                    original->uuid);
}

void targeting_note_ending(World *world, const Operation *operation)
{
    const SeenSet *seen = &world->oracle->sets[operation->set_id - 1];
    const ModelSet *set = model_set(world, operation->set_id);
    if (!operation->partial || seen->watched != operation->id)
        return;
    if (set->promoted > seen->last.promoted ||
        set->revisions[operation->revision].state.cleared >
            world->oracle->operations[operation->id].was_cleared)
        oracle_fail(world, 15, "%s counts as having proved its revision", operation->uuid);
}
