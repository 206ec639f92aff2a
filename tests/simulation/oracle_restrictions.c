/* Checks promise 13: a frozen, exempt or checked-out instance is left as it is. */
#include "oracle.h"

void restrictions_note_event(World *world, const LifecycleEvent *event)
{
    if (!event->breaks_freezes)
        return;
    SeenOperation *seen = &world->oracle->operations[model_id(event->operation_uuid)];
    seen->breaks_freezes = MAX(seen->breaks_freezes, event->breaks_freezes);
}

void restrictions_check_idle(World *world, int set, int place)
{
    Id stack_id = world->records.sets[set].instances[place].stack_id;
    for (const ModelJob *job = world->jobs; job < world->jobs + world->job_count; job++)
        if (job->stack_id == stack_id && job->role < JOB_PLANS)
            oracle_fail(world, 13, "a state was taken in hand under a job of %s",
                        model_uuid(job->operation_id));
}

void restrictions_note_edit(World *world, int set, int place, HandEdit edit)
{
    SeenSet *seen = &world->oracle->sets[set];
    Id stack_id = world->records.sets[set].instances[place].stack_id;
    SeenStack *stack = &world->oracle->stacks[stack_id];
    restrictions_check_idle(world, set, place);
    stack->writes++;
    stack->hand_edit = MAX(stack->hand_edit, edit);
    seen->writes[place]++;
    seen->watched = 0;
    seen->fingerprint = 0;
    oracle_committed(world);
}

bool restrictions_excuse(const World *world, int set, int place)
{
    return model_restriction(world, set, place, RESTRICTION_EXEMPTION) ||
           model_restriction(world, set, model_home_of(&world->records.sets[set], place),
                             RESTRICTION_EXEMPTION);
}

/* A rollback or a repair may break what the operation that it follows could. */
static Id breaks_freezes(World *world, const Operation *operation)
{
    Id own = world->oracle->operations[operation->id].breaks_freezes;
    return operation->origin
               ? MAX(own, world->oracle->operations[model_id(operation->origin)].breaks_freezes)
               : own;
}

static const Restriction *find_ban_at(World *world, int set, int place, Id broken_freezes)
{
    for (RestrictionKind kind = 0; kind <= RESTRICTION_CHECKOUT; kind++) {
        const Restriction *found = model_restriction(world, set, place, kind);
        if (found && (kind != RESTRICTION_FREEZE || found->id > broken_freezes))
            return found;
    }
    return NULL;
}

/* Returns what forbids the operation to work at the place, or NULL. */
static const Restriction *find_ban(World *world, const Operation *operation, int place,
                                   bool changes)
{
    return find_ban_at(world, (int)operation->set_id - 1, place,
                       changes ? breaks_freezes(world, operation) : G_MAXINT64);
}

void restrictions_check_write(World *world, int set, int place, Id broken_freezes)
{
    const Restriction *ban = find_ban_at(world, set, place, broken_freezes);
    if (ban)
        oracle_fail(world, 13, "the state of %s/%s was written, under %s %d",
                    model_place(place).account_id, model_place(place).region,
                    RESTRICTION_KIND_NAMES[ban->kind], (int)ban->id);
}

/* Whether the place has been exempted since the request. It is then no canary. */
static bool was_exempted(const World *world, const Operation *operation, int place)
{
    Area area = AREA_BIT(place, world->accounts[ACCOUNT_AT(place)].unit);
    for (int id = 1; id <= world->restriction_count; id++) {
        const ModelRestriction *each = &world->restrictions[id];
        if (each->record.kind == RESTRICTION_EXEMPTION && (each->area & area) &&
            each->record.set_id == operation->set_id &&
            each->record.start_time >= operation->create_time)
            return true;
    }
    return false;
}

/* Whether the task, which was passed over, belongs to a wave with checks before `wave`. */
static bool is_canary(World *world, const Operation *operation, const ModelTask *task, int wave)
{
    const WavePlan *plan = &PLANS[model_plan(operation->waves)];
    if (task->task.wave >= 0)
        return task->task.wave < MIN(wave, plan->count);
    /* A wave of so many instances takes others instead, and a retry's may have passed before. */
    return operation->proposed_revision && !operation->retry_of && wave > 0 &&
           ((plan->only_dev && world->accounts[ACCOUNT_AT(task->place)].unit == DEV) ||
            (plan->only_r1 && task->place % REGIONS == 1));
}

/* A task that was passed over may never have been given the other set's output. */
static bool has_it(World *world, const ModelInstance *instance, Id inputs_id)
{
    Id good = model_stack(world, instance->stack_id)->stack.good_inputs_id;
    int had = model_content(world, good);
    int wanted = model_content(world, inputs_id);
    return good && had - model_part(had, 1) * 1000 == wanted - model_part(wanted, 1) * 1000;
}

static void check_canaries(World *world, const ModelJob *job, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    int set = (int)operation->set_id - 1;
    for (const ModelTask *task = model->tasks; task < model->tasks + model->task_count; task++) {
        const ModelInstance *instance = &world->records.sets[set].instances[task->place];
        bool is_held = g_strcmp0(task->task.cause, CAUSE_FROZEN) == 0 ||
                       g_strcmp0(task->task.cause, CAUSE_CHECKED_OUT) == 0;
        if (!is_held || !model_is_active(world, task->place) || !task->task.inputs_id ||
            (world->oracle->operations[operation->id].disturbed >> ACCOUNT_AT(task->place) & 1) ||
            (world->oracle->sets[set].pushed >> task->place & 1) ||
            (!KINDS[operation->kind].removes && has_it(world, instance, task->task.inputs_id)))
            continue;
        if (!was_exempted(world, operation, task->place) &&
            is_canary(world, operation, task, job->wave))
            oracle_fail(world, 13, "%s went on to wave %d, past its canary %s/%s", operation->uuid,
                        job->wave + 1, task->task.account_id, task->task.region);
    }
}

void restrictions_check_job(World *world, const ModelJob *job)
{
    const ModelOperation *model = model_operation(world, job->operation_id);
    const Operation *operation = &model->operation;
    const Restriction *ban = find_ban(world, operation, job->place, job->role != JOB_PLANS);
    if (ban)
        oracle_fail(world, 13, "%s started a job in %s/%s, under %s %d", operation->uuid,
                    model_place(job->place).account_id, model_place(job->place).region,
                    RESTRICTION_KIND_NAMES[ban->kind], (int)ban->id);
    if (job->role == JOB_PLANS)
        return;
    bool is_persons = KINDS[operation->kind].staged && job->step == STEP_MAIN;
    if (job->role == JOB_APPLIES && !is_persons && !operation->force &&
        world->oracle->stacks[job->stack_id].hand_edit == HAND_EDIT_RESHAPED)
        oracle_fail(world, 6, "%s brings a known template to a state with other addresses",
                    operation->uuid);
    if (job->step == STEP_MAIN)
        check_canaries(world, job, model);
}

static void check_finished(World *world, const Operation *operation, const ModelTask *task,
                           bool is_alone)
{
    const SeenSet *seen = &world->oracle->sets[operation->set_id - 1];
    const ModelInstance *instance = &model_set(world, operation->set_id)->instances[task->place];
    bool is_dropped =
        KINDS[operation->kind].removes && task->task.status == TASK_COMPLETE && !task->had_job;
    if (is_dropped)
        limits_check_removal(world, operation, task->place);
    if (is_dropped && find_ban(world, operation, task->place, true))
        oracle_fail(world, 13, "%s removed %s/%s, which is restricted", operation->uuid,
                    task->task.account_id, task->task.region);
    if (g_strcmp0(task->task.cause, CAUSE_EXEMPT) == 0)
        spreads_note_exemption(world, (int)operation->set_id - 1, task->place);
    if (is_alone && cause_postpones(task->task.cause) && instance->id &&
        instance->id == seen->at_rest[task->place].id &&
        instance->status != seen->at_rest[task->place].status)
        oracle_fail(world, 13, "%s passed over %s/%s, and changed its status", operation->uuid,
                    task->task.account_id, task->task.region);
}

static bool is_at_work(World *world, Id id, int set)
{
    const Operation *operation = &model_operation(world, id)->operation;
    return world->oracle->operations[id].phase < PHASE_COMPLETE && operation->set_id == set + 1 &&
           !operation_only_reads(operation);
}

void restrictions_note_commit(World *world, int set)
{
    if (!world->has_restrictions)
        return;
    int at_work = 0;
    for (Id id = 1; id <= world->records.operation_count; id++)
        at_work += is_at_work(world, id, set);
    for (Id id = 1; at_work && id <= world->records.operation_count; id++) {
        const ModelOperation *model = model_operation(world, id);
        guint32 *finished = &world->oracle->operations[id].finished;
        for (int i = 0; is_at_work(world, id, set) && i < model->task_count; i++) {
            const ModelTask *task = &model->tasks[i];
            if (!task_is_finished(task->task.status) || (*finished >> task->place & 1))
                continue;
            *finished |= 1U << task->place;
            check_finished(world, &model->operation, task, at_work == 1);
        }
    }
    SeenSet *seen = &world->oracle->sets[set];
    for (int place = 0; place < PLACES; place++) {
        const ModelInstance *instance = &world->records.sets[set].instances[place];
        bool is_held = instance->status <= INSTANCE_RUNNING;
        /* Within one commit, an operation may let go of it and the next take it. */
        if (is_held && at_work <= 1)
            continue;
        seen->at_rest[place].id = is_held ? 0 : instance->id;
        seen->at_rest[place].status = instance->status;
    }
}

/* Whether the wave has checks, and no task has completed in it. */
static bool leaves_wave_unproved(const ModelOperation *model, int wave)
{
    for (int i = 0; i < model->task_count; i++)
        if (model->tasks[i].task.wave == wave && model->tasks[i].task.status == TASK_COMPLETE)
            return false;
    return wave >= 0 && wave < PLANS[model_plan(model->operation.waves)].count;
}

/* Whether an earlier rollout ended at a wave with checks, in which this one has completed nothing.
   That wave is still to be passed, and the first promise counts for more than promotion. */
static bool leaves_an_owed_wave_unproved(World *world, const ModelOperation *model)
{
    for (Id id = 1; id < model->operation.id; id++) {
        const Operation *earlier = &model_operation(world, id)->operation;
        if (earlier->set_id == model->operation.set_id &&
            (earlier->phase == PHASE_STOPPED || earlier->phase == PHASE_FAILED) &&
            earlier->accepted && earlier->waves && !earlier->waves_done &&
            leaves_wave_unproved(model, earlier->wave))
            return true;
    }
    return false;
}

/* A new revision that has reached every instance but the exempt ones must be promoted. */
void restrictions_check_promotion(World *world, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    int index = (int)operation->set_id - 1;
    const ModelSet *set = &world->records.sets[index];
    if (operation->kind != KIND_DEPLOY || operation->phase != PHASE_COMPLETE ||
        operation->partial || operation->proposed_revision != set->latest ||
        set->promoted == set->latest || world->oracle->sets[index].watched != operation->id ||
        set->revisions[set->latest].definition.depends)
        return;
    int exempt = 0;
    int deployed = 0;
    for (int place = 0; place < PLACES; place++) {
        const ModelTask *task = model_task_at((ModelOperation *)model, place);
        if (!set->instances[place].id)
            continue;
        bool is_left_out = task && (g_strcmp0(task->task.cause, CAUSE_EXEMPT) == 0 ||
                                    g_strcmp0(task->task.cause, CAUSE_HELD_BACK) == 0);
        if (restrictions_excuse(world, index, place) && is_left_out &&
            !leaves_wave_unproved(model, task->task.wave) && !operation->replaces &&
            !world->damaged_instance)
            exempt++;
        else if (task && task->task.status == TASK_COMPLETE && model_is_active(world, place))
            deployed += !model_restriction(world, index, place, RESTRICTION_EXEMPTION);
        else
            return;
    }
    if (exempt && deployed && !leaves_an_owed_wave_unproved(world, model))
        oracle_fail(world, 13, "exempt instances keep the revision of %s from being promoted",
                    operation->uuid);
}
