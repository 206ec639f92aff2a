/* The order around a home region, which is part of promise 5, and disabled regions. */
#include "oracle.h"

static bool has_a_job_at(World *world, Id set_id, int place)
{
    for (const ModelJob *job = world->jobs; job < world->jobs + world->job_count; job++)
        if (job->role < JOB_PLANS && !job->has_ended && job->place == place &&
            model_operation(world, job->operation_id)->operation.set_id == set_id)
            return true;
    return false;
}

/* Returns what is wrong with applying now, away from the home region, or NULL. */
static const char *fault_of_apply(World *world, const ModelJob *job, int home)
{
    ModelOperation *model = model_operation(world, job->operation_id);
    const ModelInstance *instance = &model_set(world, model->operation.set_id)->instances[home];
    const Stack *stack = &model_stack(world, instance->stack_id)->stack;
    const ModelTask *first = model_task_at(model, home);
    if (has_a_job_at(world, model->operation.set_id, home))
        return "while its home instance has a job";
    if (first && (first->task.status == TASK_FAILED || (first->task.status == TASK_CANCELLED &&
                                                        model->operation.phase == PHASE_RUNNING)))
        return "though its home instance failed or was cancelled";
    if (first && first->task.status == TASK_WAITING && !model->operation.preview &&
        model_content(world, first->task.inputs_id) != model_content(world, stack->good_inputs_id))
        return "before its home instance";
    if (!KINDS[model->operation.kind].advances ||
        (model->operation.partial && first && first->task.status == TASK_COMPLETE))
        return NULL;
    if (!instance->id || !stack->good_inputs_id || !stack->last_attempt_ok)
        return "though its home instance is not deployed";
    ModelInputs had = world->records.inputs[stack->good_inputs_id];
    return !first && had.revision < world->records.inputs[job->inputs_id].revision &&
                   model_definition(world, stack->good_inputs_id)->template_id !=
                       model_definition(world, job->inputs_id)->template_id
               ? "with a template that its home instance lacks"
               : NULL;
}

void oracle_check_home(World *world, const ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    const ModelSet *set = model_set(world, operation->set_id);
    int home = model_home_of(set, job->place);
    const char *fault =
        job->role == JOB_APPLIES && home != job->place ? fault_of_apply(world, job, home) : NULL;
    for (int place = 0; set->home && job->role == JOB_DESTROYS && place < PLACES; place++)
        if (place != home && model_home_of(set, place) == job->place && set->instances[place].id &&
            model_stack(world, set->instances[place].stack_id)->stack.resource_count > 0)
            fault = "to destroy a home instance before the account's others";
    if (fault)
        oracle_fail(world, 5, "%s started a job in %s/%s, %s", operation->uuid,
                    model_place(job->place).account_id, model_place(job->place).region, fault);
}

bool oracle_check_disabled(World *world, const ModelJob *job)
{
    ModelOperation *model = model_operation(world, job->operation_id);
    const Operation *operation = &model->operation;
    const Stack *stack = &model_stack(world, job->stack_id)->stack;
    TaskStatus status = model_task_at(model, job->place)->task.status;
    /* What an earlier attempt has changed is still rolled back. */
    if (status == TASK_RUNNING && model_task_at(model, job->place)->task.step == STEP_ROLLBACK)
        status = TASK_FAILED;
    bool removes = operation_traits(operation)->removes;
    bool must_fail = !model_set(world, operation->set_id)->skips_disabled_regions ||
                     job->step == STEP_ROLLBACK ||
                     world->oracle->operations[operation->id].failures[job->place] ||
                     (removes && (stack->resource_count > 0 || operation->force));
    bool checks_drift = operation_mode(operation) == OPERATION_CHECKS_DRIFT;
    /* A preview's instance may have changed since, and a check may have been disturbed. */
    if (!operation_only_reads(operation) && must_fail != (status == TASK_FAILED))
        oracle_fail(world, 8, "%s in the disabled region of %s is %s", operation->uuid,
                    model_place(job->place).account_id, TASK_STATUS_NAMES[status]);
    if (!operation_only_reads(operation) && !removes &&
        (status == TASK_COMPLETE || (!must_fail && stack->last_attempt_ok)))
        oracle_fail(world, 10, "%s counts a disabled region as deployed", operation->uuid);
    if (checks_drift && !must_fail && stack->failed_check_id == operation->id) {
        world->oracle->stacks[job->stack_id].last_check_failed = true;
        world->oracle->stacks[job->stack_id].last_check_was_clean = false;
    }
    if (status != TASK_FAILED && !operation_only_reads(operation) && stack->resource_count == 0)
        world->oracle->stacks[job->stack_id].instance_id = 0;
    return status != TASK_FAILED;
}
