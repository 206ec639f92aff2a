/* Checks promise 14: an instance that was passed over gets its turn once it is released. */
#include "oracle.h"

/* Whether what the operation passed over is to follow with no further request. */
static bool leaves_debts(const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    const KindTraits *does = &KINDS[operation->kind];
    return (operation->phase == PHASE_COMPLETE || g_str_has_prefix(model->message, "Held back")) &&
           !operation->partial && !operation->replaces && !(does->follows_org && does->removes);
}

/* Equal inputs neither repair an instance nor delete it. */
static bool is_settled_unchanged(const KindTraits *does, const KindTraits *owed)
{
    return owed->inputs != INPUTS_LAST_GOOD && (!owed->removes || does->creates);
}

/* Whether the task has done, or taken the place of, what `owing` had left to do. */
static bool settles(const World *world, const Operation *operation, const ModelTask *task,
                    const Operation *owing)
{
    const KindTraits *does = &KINDS[operation->kind];
    const KindTraits *owed = &KINDS[owing->kind];
    bool was_recalled = cause_postpones(task->task.cause) &&
                        (world->oracle->operations[operation->id].never_started >> task->place & 1);
    bool has_run = (task->had_job && !was_recalled) || task->task.status == TASK_COMPLETE;
    if (operation->catches_up || (does->overrides && operation->accepted))
        return true;
    /* A redeploy does not bring what a rollout had to leave out. */
    if (does->inputs == INPUTS_LAST_GOOD || operation->partial)
        return has_run && !operation->partial && owed->inputs == INPUTS_LAST_GOOD;
    return has_run || (task->task.status == TASK_UNCHANGED && is_settled_unchanged(does, owed));
}

/* An instance must not lose its turn for following one of its account that is still restricted. */
static void check_order(World *world, const Operation *operation, const ModelTask *task)
{
    int set = (int)operation->set_id - 1;
    int other = task->place ^ 1;
    const SeenSet *seen = &world->oracle->sets[set];
    if (operation->catches_up && g_strcmp0(task->task.cause, CAUSE_HOME) == 0 &&
        seen->debts[other] && seen->debts[other] == seen->debts[task->place] &&
        world->records.sets[set].instances[other].id &&
        !model_task_at(model_operation(world, operation->id), other) &&
        model_is_active(world, other) && operation->retry_of)
        oracle_fail(world, 14, "%s gave up %s/%s, which had only to wait", operation->uuid,
                    task->task.account_id, task->task.region);
}

/* A catch-up may fail as its original would have. With no request after it, nothing replaces it. */
static void check_not_dropped(World *world, const Operation *operation, const ModelTask *task)
{
    if (operation->catches_up && g_strcmp0(task->task.cause, CAUSE_SUPERSEDED) == 0 &&
        operation->id == world->oracle->sets[operation->set_id - 1].watched)
        oracle_fail(world, 14, "%s dropped %s/%s, which nothing has superseded", operation->uuid,
                    task->task.account_id, task->task.region);
}

/* Auto-deploy comes back to a joiner after a passing error, after a pause and for a bounded time.
 */
static void check_joiner(World *world, const Operation *operation, const ModelTask *task)
{
    const ModelSet *set = model_set(world, operation->set_id);
    const ModelInstance *instance = &set->instances[task->place];
    if (operation->kind != KIND_AUTO_DEPLOY || !set->retries || operation->phase > PHASE_FAILED ||
        task->task.status != TASK_FAILED || !task->task.reason || task->task.cause ||
        !instance->id || model_stack(world, instance->stack_id)->stack.good_inputs_id ||
        world->damaged_instance ||
        operation->id != world->oracle->sets[operation->set_id - 1].watched)
        return;
    bool comes_back =
        instance->catch_up_id == operation->id && operation->catch_up_time > world->now;
    if (comes_back != (world->now - instance->create_time < RETRY_JOINERS_FOR * 1000LL))
        oracle_fail(world, 15, "%s is wrong about trying %s/%s again", operation->uuid,
                    task->task.account_id, task->task.region);
}

static bool deploys_to_an_edited_state(World *world, const Operation *operation)
{
    const ModelOperation *model = model_operation(world, operation->id);
    const ModelSet *set = model_set(world, operation->set_id);
    for (int i = 0; KINDS[operation->kind].advances && i < model->task_count; i++) {
        const ModelInstance *instance = &set->instances[model->tasks[i].place];
        if (instance->id &&
            world->oracle->stacks[instance->stack_id].hand_edit == HAND_EDIT_RESHAPED)
            return true;
    }
    return false;
}

void catch_ups_note_request(World *world, const Operation *operation)
{
    if (!operation->catches_up || !operation->retry_of)
        return;
    SeenOperation *all = world->oracle->operations;
    const Operation *original = &model_operation(world, model_id(operation->retry_of))->operation;
    all[operation->id].needs_approval =
        all[original->id].needs_approval || deploys_to_an_edited_state(world, operation) ||
        (original->preview &&
         !model_operation(world, model_id(original->preview))->operation.origin);
}

void catch_ups_note_ending(World *world, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    const KindTraits *does = &KINDS[operation->kind];
    Id *debts = world->oracle->sets[operation->set_id - 1].debts;
    bool reapplies = does->inputs == INPUTS_LAST_GOOD || operation->partial;
    for (int i = 0; !operation_only_reads(operation) && i < model->task_count; i++) {
        const ModelTask *task = &model->tasks[i];
        const ModelInstance *instance =
            &model_set(world, operation->set_id)->instances[task->place];
        Id *debt = &debts[task->place];
        check_not_dropped(world, operation, task);
        check_order(world, operation, task);
        check_joiner(world, operation, task);
        if (settles(world, operation, task, &model_operation(world, *debt)->operation))
            *debt = 0;
        bool is_doomed = KINDS[model_operation(world, *debt)->operation.kind].removes &&
                         !does->removes && !does->creates;
        if (cause_postpones(task->task.cause) && !is_doomed && leaves_debts(model) &&
            task->task.inputs_id && instance->id && instance->id != world->damaged_instance &&
            !(*debt && reapplies))
            *debt = instance->changed_by <= task->task.as_of ? operation->id : 0;
    }
}

void catch_ups_note_adoption(World *world, const Operation *preview, int place)
{
    Id *debt = &world->oracle->sets[preview->set_id - 1].debts[place];
    if (is_settled_unchanged(&KINDS[preview->subject],
                             &KINDS[model_operation(world, *debt)->operation.kind]))
        *debt = 0;
}

void catch_ups_note_cancel(World *world, Id id)
{
    const ModelOperation *model = model_operation(world, id);
    SeenSet *seen = &world->oracle->sets[model->operation.set_id - 1];
    for (int i = 0; i < model->task_count; i++)
        if (cause_postpones(model->tasks[i].task.cause) &&
            !model_set(world, model->operation.set_id)
                 ->instances[model->tasks[i].place]
                 .catch_up_id)
            seen->debts[model->tasks[i].place] = 0;
    seen->watched = 0;
    seen->fingerprint = 0;
    oracle_committed(world);
}

/* Whether it would get something that may have waves to pass: its creation, overrides, an output of
 * the other set, or a revision that has not passed its own. */
static bool may_await_waves(World *world, int index, int place, const Operation *owing)
{
    const ModelSet *set = &world->records.sets[index];
    const ModelInstance *instance = &set->instances[place];
    const Stack *stack = &model_stack(world, instance->stack_id)->stack;
    const ModelInputs *good = &world->records.inputs[stack->good_inputs_id];
    const ModelRevision *revision = &set->revisions[MAX(set->promoted, good->revision)];
    RevisionState owed = set->revisions[owing->revision].state;
    /* A later revision has taken over what was left of the owed one's waves. */
    bool is_taken_over = owing->revision >= set->promoted && owing->revision < set->latest &&
                         owed.status != REVISION_WITHDRAWN && !owed.cleared;
    bool has_waves = false;
    for (Id id = 1; id <= world->records.operation_count; id++)
        has_waves |= model_operation(world, id)->operation.waves != NULL;
    return has_waves &&
           (is_taken_over || !stack->good_inputs_id || instance->override != good->override ||
            revision->definition.depends || !revision->state.cleared);
}

/* Whether it rightly waits for a person: for consent, a preview, or the waves of a later request.
 */
static bool is_excused(World *world, int index, int place, const Operation *owing)
{
    const ModelSet *set = &world->records.sets[index];
    const ModelInstance *instance = &set->instances[place];
    if (!instance->id || set->restored || !model_is_active(world, place))
        return true;
    /* The account's other instance may have to go first. It has failed, is in a disabled region, or
     * needs an excuse of its own. */
    if (set->home && (model_home_of(set, place) == place) == KINDS[owing->kind].removes &&
        (world->oracle->sets[index].debts[place ^ 1] ||
         set->instances[place ^ 1].failed_operation_id ||
         set->instances[place ^ 1].region_disabled))
        return true;
    /* What the instance waits for is auto-deploy's to judge. */
    bool arrives = KINDS[owing->kind].advances &&
                   (owing->kind == KIND_AUTO_DEPLOY || owing->revision != set->latest);
    if (!arrives)
        return false;
    return may_await_waves(world, index, place, owing) ||
           model_stack(world, instance->stack_id)->stack.adopted ||
           (instance->dormant && set->home);
}

void catch_ups_check_paid(World *world)
{
    for (int set = 0; set < SETS; set++)
        for (int place = 0; place < PLACES; place++) {
            Id debt = world->oracle->sets[set].debts[place];
            if (debt && !is_excused(world, set, place, &model_operation(world, debt)->operation))
                oracle_fail(world, 14, "%s passed over %s/%s, which was never caught up",
                            model_uuid(debt), model_place(place).account_id,
                            model_place(place).region);
        }
}
