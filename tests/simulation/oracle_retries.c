/* Checks promise 15: a job that meets a passing error is run again, later, as often as the set
   says, and does no more than was approved. */
#include "oracle.h"

/* Whether the operation's own last plan is of the present state, and within the approved one. */
static bool is_remainder(World *world, const ModelJob *job, const Operation *operation)
{
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    Difference approved =
        model_task_at(model_operation(world, model_id(operation->preview)), job->place)->difference;
    Difference planned = seen->differences[job->place];
    int wanted = job->role == JOB_DESTROYS ? NOTHING : model_content(world, job->inputs_id);
    return (seen->shown >> job->place & 1) &&
           seen->planned_writes[job->place] ==
               world->oracle->sets[operation->set_id - 1].writes[job->place] &&
           wanted == approved.after && (!planned.repairs || approved.repairs);
}

void retries_check_job(World *world, const ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    SeenOperation *seen = &world->oracle->operations[operation->id];
    seen->awaited &= ~(1U << job->place);
    if (!seen->failures[job->place] || job->step == STEP_ROLLBACK)
        return;
    if (world->now < seen->failure_times[job->place] + RETRY_DELAY * 1000LL)
        oracle_fail(world, 15, "%s tried a job again with no pause", operation->uuid);
    if (job->role != JOB_PLANS && (seen->outdated_plans >> job->place & 1) &&
        !is_remainder(world, job, operation))
        oracle_fail(world, 15, "%s does more in %s/%s than was approved", operation->uuid,
                    model_place(job->place).account_id, model_place(job->place).region);
}

/* Whether the checks before the task's next job may find something changed. */
static bool may_be_prevented(World *world, const Operation *operation, int place)
{
    int set = (int)operation->set_id - 1;
    const ModelStack *stack =
        model_stack(world, world->records.sets[set].instances[place].stack_id);
    bool is_restricted = false;
    for (RestrictionKind kind = 0; kind <= RESTRICTION_CHECKOUT; kind++)
        is_restricted |= model_restriction(world, set, place, kind) != NULL;
    return is_restricted || operation->phase != PHASE_RUNNING || world->is_limited ||
           world->damaged_instance || world->oracle->sets[set].watched != operation->id ||
           model_set(world, operation->set_id)->revisions[operation->revision].definition.depends ||
           (world->oracle->operations[operation->id].disturbed >> ACCOUNT_AT(place) & 1) ||
           stack->damaged ||
           (stack->stack.reshaped && KINDS[operation->kind].inputs == INPUTS_LAST_GOOD);
}

void retries_note_commit(World *world, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    SeenOperation *seen = &world->oracle->operations[operation->id];
    for (int i = 0; (seen->awaited | seen->touched) && i < model->task_count; i++) {
        const ModelTask *task = &model->tasks[i];
        guint32 bit = 1U << task->place;
        if ((seen->awaited & bit) && may_be_prevented(world, operation, task->place))
            seen->awaited &= ~bit;
        bool has_failed = task->task.status == TASK_FAILED;
        if (has_failed && (seen->awaited & bit) && task->task.step != STEP_CHECK)
            oracle_fail(world, 15, "%s gave up %s/%s, with attempts left", operation->uuid,
                        task->task.account_id, task->task.region);
        if (has_failed && (seen->touched & bit) && task->task.rolled_back &&
            task->task.step != STEP_ROLLBACK &&
            world->cloud[operation->set_id - 1][task->place].exists)
            oracle_fail(world, 15, "%s forgot what an earlier attempt had done in %s/%s",
                        operation->uuid, task->task.account_id, task->task.region);
    }
}

void retries_note_result(World *world, const ModelJob *job)
{
    ModelOperation *model = model_operation(world, job->operation_id);
    const Operation *operation = &model->operation;
    SeenOperation *seen = &world->oracle->operations[operation->id];
    bool has_failed = job->result.kind == RESULT_FAILED || job->result.kind == RESULT_TIMED_OUT;
    seen->touched |= (guint32)job->result.touched << job->place;
    /* A replacement that has begun would replace some resources twice. */
    if (job->role == JOB_CHECKS_HEALTH || job->step == STEP_ROLLBACK || !has_failed ||
        !g_str_equal(job->result.message, THROTTLED) || seen->phase != PHASE_RUNNING ||
        seen->failures[job->place] == model_set(world, operation->set_id)->retries ||
        (operation->replaces && job->result.touched))
        return;
    seen->failures[job->place]++;
    seen->failure_times[job->place] = world->now;
    seen->awaited |= 1U << job->place;
    /* Promise 9 lets only such a job run again. */
    seen->started &= ~(1U << job->place);
    seen->outdated_plans |= (guint32)(job->result.has_state && operation->preview) << job->place;
    const Task *task = &model_task_at(model, job->place)->task;
    if (operation->phase == PHASE_RUNNING
            ? task->status != TASK_RUNNING || task->step == STEP_ROLLBACK
            : g_str_has_prefix(model->message, "Region"))
        oracle_fail(world, 15, "%s took a passing error in %s/%s for a failure", operation->uuid,
                    task->account_id, task->region);
}
