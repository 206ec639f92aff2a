/* What must hold when a job starts, and what instances may show: promises 2, 4, 5, 6, 7 and 9. */
#include "oracle.h"

static void require(World *world, const ModelJob *job, bool holds, int promise, const char *fault)
{
    if (!holds)
        oracle_fail(world, promise, "%s started a job in %s/%s, %s", model_uuid(job->operation_id),
                    model_place(job->place).account_id, model_place(job->place).region, fault);
}

static void check_facts(World *world, const ModelJob *job, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    OperationKind kind = operation->kind;
    const ModelSet *set = model_set(world, operation->set_id);
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    bool in_scope = model_covers(world, set->scope, job->place);
    require(world, job, model_is_active(world, job->place), 5, "whose account is not active");
    require(world, job, !world->revoked[model->actor], 5, "for a key that is revoked");
    require(world, job, job->role != JOB_DESTROYS || world->now - world->read_time <= MAX_AGE, 5,
            "to destroy, on an old reading of the directory");
    require(world, job, kind != KIND_AUTO_DELETE || !in_scope, 5,
            "to destroy a leaver that is in scope");
    require(world, job, kind != KIND_AUTO_DEPLOY || in_scope, 5,
            "for a joiner that is out of scope");
    require(world, job,
            (kind != KIND_DEPLOY && kind != KIND_UPDATE) || in_scope ||
                !(seen->scoped >> job->place & 1),
            5, "which has left the scope");
    bool names_targets =
        kind == KIND_CREATE || kind == KIND_UPDATE || kind == KIND_DEPLOY || kind == KIND_DELETE;
    require(world, job,
            !names_targets || !(seen->targeted >> job->place & 1) ||
                model_covers(world, model->targets, job->place),
            5, "which has moved out of its targets");
    if (job->role != JOB_APPLIES || kind == KIND_REDEPLOY || kind == KIND_REPAIR)
        return;
    ModelInputs inputs = world->records.inputs[job->inputs_id];
    ModelInputs today =
        model_compose(world, inputs.set, inputs.revision, job->place, inputs.override);
    require(world, job, inputs.rule_value == today.rule_value,
            kind == KIND_ROLLBACK || kind == KIND_AUTO_ROLLBACK ? 6 : 5,
            "with the rules of where it used to be");
    int output = model_upstream_output(world, inputs.set, job->place);
    require(world, job,
            kind == KIND_AUTO_ROLLBACK || !output ||
                !model_definition(world, job->inputs_id)->depends || inputs.output == output,
            5, "with an old output of the other set");
}

static void check_approval(World *world, const ModelJob *job, const Operation *operation)
{
    Approval approval = model_set(world, operation->set_id)->approval;
    const Resources *real = &world->cloud[operation->set_id - 1][job->place];
    bool destroys =
        job->role == JOB_DESTROYS && model_stack(world, job->stack_id)->stack.resource_count > 0;
    /* Nothing says which engine wrote a pushed state. */
    int difference = real->content - model_content(world, job->inputs_id);
    bool changes =
        job->role == JOB_APPLIES &&
        (world->oracle->stacks[job->stack_id].is_adopted ? difference % ENGINE_WEIGHT : difference);
    require(
        world, job,
        world->oracle->operations[operation->id].is_approved ||
            !((destroys && approval != APPROVAL_NEVER) || (changes && approval == APPROVAL_ALWAYS)),
        2, "which nobody approved");
    require(world, job,
            !world->oracle->operations[operation->id].needs_approval ||
                world->oracle->operations[operation->id].is_approved ||
                !(destroys || (changes && difference % ENGINE_WEIGHT)),
            14, "with a new plan that a person must see");
    if (!operation->preview ||
        (world->oracle->operations[operation->id].outdated_plans >> job->place & 1))
        return;
    const SeenOperation *preview = &world->oracle->operations[model_id(operation->preview)];
    if (!(preview->planned >> job->place & 1))
        preview = &world->oracle->operations[reviews_find_planner(world, operation)];
    bool is_still_empty = (preview->planned_empty >> job->place & 1) && !real->exists;
    require(
        world, job,
        (preview->planned >> job->place & 1) &&
            (is_still_empty || preview->planned_writes[job->place] ==
                                   world->oracle->sets[operation->set_id - 1].writes[job->place]),
        5, "without a plan of what is there now");
}

static void check_automation(World *world, const ModelJob *job, const Operation *operation)
{
    const SeenSet *set = &world->oracle->sets[operation->set_id - 1];
    SeenStack *stack = &world->oracle->stacks[job->stack_id];
    bool is_new = !model_stack(world, job->stack_id)->stack.good_inputs_id;
    int revision = world->records.inputs[job->inputs_id].revision;
    if (operation->kind == KIND_AUTO_DEPLOY && is_new) {
        require(world, job,
                revision == 1 || (set->was_promoted >> revision & 1) ||
                    revision == model_set(world, operation->set_id)->promoted,
                4, "giving a joiner a revision that was never promoted");
    }
    require(world, job,
            !KINDS[operation->kind].follows_org || operation->retry_of ||
                !model_set(world, operation->set_id)->restored,
            7, "after a restore, without consent");
    const ModelSet *other = &world->records.sets[operation->set_id == 1];
    int output = world->records.inputs[job->inputs_id].output;
    require(world, job,
            operation->kind != KIND_AUTO_DEPLOY || !world->oracle->spreads[output].is_refused ||
                spread_has_come_back(other, &world->oracle->spreads[output]) ||
                output != other->revisions[other->latest].definition.value,
            4, "spreading an output whose change was refused at a wave");
    bool asks_for_it =
        operation->force || operation->kind == KIND_CREATE || operation->kind == KIND_AUTO_DEPLOY;
    require(world, job, !stack->is_half_deleted || asks_for_it, 7,
            "which recreates a failed deletion");
    stack->is_half_deleted = false;
    require(world, job,
            !(set->auto_retained >> job->place & 1) || set->holder[job->place] == job->stack_id, 7,
            "and orphans the resources that auto-deploy retained there");
}

static void check_template(World *world, const ModelJob *job, const Operation *operation)
{
    SeenStack *stack = &world->oracle->stacks[job->stack_id];
    if (operation->force)
        stack->outgrown = stack->templates = 0;
    require(world, job,
            !(stack->outgrown >> model_definition(world, job->inputs_id)->template_id & 1), 6,
            "with a template from before its resources moved");
}

static void check_pin(World *world, const ModelJob *job, const Operation *operation)
{
    OperationKind kind = operation->kind;
    const ModelInputs *inputs = &world->records.inputs[job->inputs_id];
    bool rolls_out = job->step == STEP_MAIN &&
                     (kind == KIND_CREATE || kind == KIND_UPDATE || kind == KIND_DEPLOY);
    bool is_promoted = world->records.sets[inputs->set].revisions[inputs->revision].state.promoted;
    require(world, job, (job->role == JOB_DESTROYS) == (job->pin == PIN_NOTHING), 8,
            "which is a destroy that needs an old binary, or an apply that takes any program");
    require(world, job,
            !rolls_out || is_promoted || job->pin == (operation->waves ? PIN_STAGED : PIN_VERSION),
            1, "that may run on a binary which the canaries never ran");
}

static void check_once(World *world, const ModelJob *job, const Operation *operation)
{
    SeenOperation *seen = &world->oracle->operations[operation->id];
    require(world, job, job->step == STEP_ROLLBACK || !(seen->started >> job->place & 1), 9,
            "for the second time");
    seen->started |= 1U << job->place;
    for (int i = 0; i < world->job_count; i++) {
        const ModelJob *other = &world->jobs[i];
        require(world, job,
                other == job || other->has_ended || other->role >= JOB_PLANS ||
                    other->stack_id != job->stack_id,
                9, "where another is running");
    }
}

static void check_memory(World *world)
{
    int used = 0;
    for (const ModelJob *job = world->jobs; job < world->jobs + world->job_count; job++)
        if (job->role != JOB_CHECKS_HEALTH && !job->has_ended)
            used += JOB_MEMORY[model_operation(world, job->operation_id)->operation.set_id - 1];
    if (world->memory_budget && used > world->memory_budget)
        oracle_fail(world, 8, "the running jobs need %d MiB, of a budget of %d", used,
                    world->memory_budget);
}

void oracle_job_started(World *world, const ModelJob *job)
{
    if (job->role == JOB_CHECKS_HEALTH)
        return;
    check_memory(world);
    const ModelOperation *model = model_operation(world, job->operation_id);
    const Operation *operation = &model->operation;
    SeenOperation *seen = &world->oracle->operations[operation->id];
    static const char *const verbs[] = {"applies", "destroys", "plans"};
    world_tell(world, "      %s %s %s/%s, value %d of revision %d", operation->uuid,
               verbs[job->role], model_place(job->place).account_id, model_place(job->place).region,
               model_content(world, job->inputs_id) % 1000,
               world->records.inputs[job->inputs_id].revision);
    if (job->lacks_region && model_set(world, operation->set_id)->skips_disabled_regions &&
        (!operation_only_reads(operation) || operation->origin))
        spreads_note_missing_region(world, job);
    restrictions_check_job(world, job);
    retries_check_job(world, job);
    limits_check_job(world, job);
    if (job->role == JOB_PLANS) {
        seen->planned |= 1U << job->place;
        seen->planned_empty |=
            (guint32)(!world->cloud[operation->set_id - 1][job->place].exists || !job->was_tracked)
            << job->place;
        seen->planned_writes[job->place] =
            world->oracle->sets[operation->set_id - 1].writes[job->place];
        return;
    }
    seen->has_run_a_job = true;
    for (const ModelTask *task = model->tasks; task < model->tasks + model->task_count; task++)
        if (g_strcmp0(task->task.cause, CAUSE_EXEMPT) == 0)
            spreads_note_exemption(world, (int)operation->set_id - 1, task->place);
    check_once(world, job, operation);
    check_pin(world, job, operation);
    if (job->role == JOB_APPLIES)
        check_template(world, job, operation);
    if (job->step == STEP_ROLLBACK)
        return;
    check_facts(world, job, model);
    oracle_check_home(world, job);
    reviews_check_job(world, job);
    check_approval(world, job, operation);
    require(world, job,
            !(KINDS[operation->kind].follows_org || KINDS[operation->kind].follows_up) ||
                !world->oracle->stacks[job->stack_id].is_adopted,
            7, "for automation, on a pushed state that no preview has found clean");
    if (job->role == JOB_APPLIES)
        check_automation(world, job, operation);
    if (operation->partial)
        targeting_check_job(world, job);
    else if (!job->lacks_region)
        spreads_note_job(world, job);
}

void oracle_job_ended(World *world, const ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    bool succeeded = job->result.kind == RESULT_SUCCEEDED;
    if (job->role == JOB_CHECKS_HEALTH) {
        if (succeeded)
            spreads_note_check(world, operation, job->wave, false);
        return;
    }
    if (!succeeded)
        world_tell(world, "   the job of %s in %s/%s ends badly (%d)", operation->uuid,
                   model_place(job->place).account_id, model_place(job->place).region,
                   job->result.kind);
    SeenSet *set = &world->oracle->sets[operation->set_id - 1];
    SeenStack *stack = &world->oracle->stacks[job->stack_id];
    if (job->result.kind == RESULT_NOT_STARTED) {
        world->oracle->operations[operation->id].started &= ~(1U << job->place);
        world->oracle->operations[operation->id].never_started |= 1U << job->place;
        if (job->step == STEP_MAIN && !operation->partial)
            spreads_note_unstarted(world, job);
    }
    if (!job->result.has_state)
        return;
    stack->writes++;
    set->writes[job->place] += job->was_tracked || job->resource_count > 0;
    set->holder[job->place] = job->stack_id;
    set->auto_retained &= ~(1U << job->place);
    if (operation->kind != KIND_REDEPLOY && operation->kind != KIND_REPAIR &&
        job->step != STEP_ROLLBACK && !operation->partial)
        stack->has_failed = !succeeded;
    if (job->role == JOB_DESTROYS) {
        stack->is_half_deleted = !succeeded && job->step != STEP_ROLLBACK;
        stack->templates = succeeded ? 0 : stack->templates;
        stack->outgrown = succeeded ? 0 : stack->outgrown;
        return;
    }
    guint64 applied = (guint64)1 << model_definition(world, job->inputs_id)->template_id;
    if (job->result.reshaped)
        stack->outgrown = stack->templates & ~applied;
    stack->templates |= succeeded && !job_is_targeted(world, job) ? applied : 0;
}

static bool was_forgotten_by_auto_deploy(World *world, int set, int place)
{
    for (Id id = world->records.operation_count; id > 0; id--) {
        ModelOperation *model = model_operation(world, id);
        const ModelTask *task = model_task_at(model, place);
        if (task && model->operation.set_id == set + 1 && task->task.status == TASK_COMPLETE &&
            !operation_only_reads(&model->operation))
            return model->operation.kind == KIND_AUTO_FORGET;
    }
    return false;
}

void oracle_check_instances(World *world, int set)
{
    SeenSet *seen = &world->oracle->sets[set];
    for (int place = 0; place < PLACES; place++) {
        const ModelInstance *instance = &world->records.sets[set].instances[place];
        SeenStack *stack = &world->oracle->stacks[instance->stack_id];
        if (!instance->id && seen->last.instances[place].id) {
            bool is_retained = world->cloud[set][place].exists &&
                               seen->holder[place] == world->records.sets[set].retained[place] &&
                               seen->holder[place] == seen->last.instances[place].stack_id &&
                               was_forgotten_by_auto_deploy(world, set, place);
            seen->auto_retained = (seen->auto_retained & ~(1U << place)) | (guint32)is_retained
                                                                               << place;
        }
        if (!instance->id || !stack->has_failed || instance->status != INSTANCE_COMPLETE)
            continue;
        const Operation *latest = &model_operation(world, instance->latest_operation_id)->operation;
        if (latest->kind == KIND_REDEPLOY || latest->kind == KIND_REPAIR || latest->partial)
            oracle_fail(world, 7, "%s hides a failure in %s/%s",
                        model_uuid(instance->latest_operation_id), model_place(place).account_id,
                        model_place(place).region);
        stack->has_failed = false;
    }
}
