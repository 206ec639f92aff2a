/* Promise 10 for a pushed state: it counts as deployed only after a job, or a clean preview of what
   the set would give it. And such a preview is enough. */
#include "oracle.h"

void oracle_pushed(World *world, int set, int place)
{
    Id stack_id = world->records.sets[set].instances[place].stack_id;
    SeenSet *seen = &world->oracle->sets[set];
    SeenStack *stack = &world->oracle->stacks[stack_id];
    stack->writes++;
    stack->is_adopted = true;
    stack->is_half_deleted = stack->has_failed = stack->last_check_was_clean = false;
    stack->instance_id = 0;
    stack->hand_edit = HAND_EDIT_NONE;
    seen->debts[place] = 0;
    stack->templates = stack->outgrown = 0;
    seen->writes[place]++;
    seen->holder[place] = stack_id;
    seen->auto_retained &= ~(1U << place);
    seen->pushed |= 1U << place;
    seen->watched = 0;
    seen->fingerprint = 0;
    spreads_note_push(world, set, place);
    oracle_committed(world);
}

/* Whether nothing at all has happened to the set or the account since the preview was asked for. */
static bool is_undisturbed(World *world, const Operation *preview, const ModelJob *job)
{
    const ModelSet *set = model_set(world, preview->set_id);
    const SeenOperation *seen = &world->oracle->operations[preview->id];
    const ModelInstance *instance = &set->instances[job->place];
    for (Id id = 1; id < preview->id; id++)
        if (world->oracle->operations[id].phase < PHASE_COMPLETE)
            return false;
    const Stack *stack = &model_stack(world, job->stack_id)->stack;
    return preview->id == world->records.operation_count && preview->subject == KIND_DEPLOY &&
           !preview->partial && preview->revision == set->latest && !preview->origin &&
           !seen->disturbed && !world->damaged_instance && !stack->attempted_inputs_id &&
           !stack->deleting && !instance->failed_operation_id &&
           instance->stack_id == job->stack_id &&
           !model_definition(world, job->inputs_id)->depends &&
           world->records.inputs[job->inputs_id].override == instance->override;
}

void oracle_check_adoption(World *world, const ModelJob *job)
{
    SeenStack *seen = &world->oracle->stacks[job->stack_id];
    if (!seen->is_adopted || job->role == JOB_CHECKS_HEALTH)
        return;
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    bool counts = model_stack(world, job->stack_id)->stack.good_inputs_id != 0;
    seen->is_adopted = !counts;
    if (operation->kind != KIND_PREVIEW)
        return;
    const SeenSet *set = &world->oracle->sets[operation->set_id - 1];
    bool is_clean = job->result.kind == RESULT_SUCCEEDED && !job->found_changes &&
                    world->oracle->operations[operation->id].planned_writes[job->place] ==
                        set->writes[job->place];
    if (counts && (!is_clean || operation->origin || operation->partial ||
                   world->records.inputs[job->inputs_id].revision != set->last.latest))
        oracle_fail(world, 10, "%s took an adopted instance for deployed, without grounds",
                    operation->uuid);
    if (!counts && is_clean && is_undisturbed(world, operation, job))
        oracle_fail(world, 10, "%s was clean, and its adopted instance does not count as deployed",
                    operation->uuid);
    if (!counts)
        return;
    seen->has_found_drift = false;
    catch_ups_note_adoption(world, operation, job->place);
    seen->hand_edit = HAND_EDIT_NONE;
    /* A plan does not show the engine, so a clean one may have been made with either. */
    world->cloud[operation->set_id - 1][job->place].content = model_content(world, job->inputs_id);
    /* A request that awaits approval is not to blame for this change of a status. */
    world->oracle->sets[operation->set_id - 1].watched = 0;
}
