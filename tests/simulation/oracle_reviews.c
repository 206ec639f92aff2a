/* Checks promise 11 by what the review's jobs found, and by the cloud. It reads none of the marks
   that the lifecycle puts on plans, nor the review that an operation names. */
#include "oracle.h"

static bool is_of_review(const World *world, Id id)
{
    const Request *request = &world->oracle->operations[id].request;
    return request->review && request->previews;
}

Id reviews_find_planner(World *world, const Operation *operation)
{
    int review = world->oracle->operations[operation->id].request.review;
    OperationKind kind = KINDS[operation->kind].removes ? operation->kind : KIND_CREATE;
    for (Id id = 1; review && id < operation->id; id++) {
        const Request *request = &world->oracle->operations[id].request;
        if (request->previews && request->review == review && request->kind == kind &&
            request->set == operation->set_id - 1)
            return id;
    }
    return 0;
}

void reviews_note_request(World *world, const Operation *operation)
{
    Id planner = reviews_find_planner(world, operation);
    for (int place = 0; planner && place < PLACES; place++) {
        const SeenStack *stack =
            &world->oracle->stacks[model_set(world, operation->set_id)->instances[place].stack_id];
        world->oracle->operations[operation->id].drifted |=
            (guint32)(stack->has_found_drift && stack->check_id > planner) << place;
    }
}

void reviews_note_plan(World *world, const ModelJob *job)
{
    SeenOperation *seen = &world->oracle->operations[job->operation_id];
    if (job->role != JOB_PLANS || job->result.kind != RESULT_SUCCEEDED)
        return;
    seen->shown |= 1U << job->place;
    seen->differences[job->place] = job->difference;
}

/* Whether all that `part` changes is also changed by `whole`, and in the same way. */
static bool is_part_of(Difference part, Difference whole)
{
    for (int i = 0; i < CONTENT_PARTS; i++) {
        int before = model_part(part.before, i);
        int after = model_part(part.after, i);
        if (before != after &&
            (before != model_part(whole.before, i) || after != model_part(whole.after, i)))
            return false;
    }
    return !part.repairs || whole.repairs;
}

/* Returns what the review has not shown of the job, or NULL. */
static const char *find_unshown(World *world, const ModelJob *job, const Operation *operation)
{
    const SeenOperation *review =
        &world->oracle->operations[reviews_find_planner(world, operation)];
    const SeenOperation *own =
        &world->oracle->operations[operation->preview ? model_id(operation->preview) : 0];
    const SeenSet *set = &world->oracle->sets[operation->set_id - 1];
    bool has_plan = review->shown >> job->place & 1;
    Difference shown = review->differences[job->place];
    bool is_tracked = model_stack(world, job->stack_id)->stack.resource_count > 0;
    Difference real = {is_tracked ? world->cloud[operation->set_id - 1][job->place].content
                                  : NOTHING,
                       job->role == JOB_DESTROYS ? NOTHING : model_content(world, job->inputs_id),
                       own->differences[job->place].repairs};
    bool has_same_goal = has_plan && shown.after == real.after;
    /* The review's own plan does just what it showed, whatever a lost job has done meanwhile. */
    if (has_same_goal && !(own->planned >> job->place & 1) &&
        review->planned_writes[job->place] == set->writes[job->place])
        return NULL;
    bool changes_engine = real.before > 0 && real.after > 0 &&
                          !world->oracle->stacks[job->stack_id].is_adopted &&
                          real.before / ENGINE_WEIGHT != real.after / ENGINE_WEIGHT;
    if (changes_engine && !(has_plan && shown.after / ENGINE_WEIGHT == real.after / ENGINE_WEIGHT))
        return "another engine";
    if (is_part_of(real, (Difference){0}))
        return NULL;
    if (!has_plan || !is_part_of(real, shown))
        return "a change";
    return has_same_goal || is_part_of(shown, real) ? NULL : "a result";
}

void reviews_check_job(World *world, const ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    /* Promise 15 holds a later attempt to the plan of the first. */
    if (seen->outdated_plans >> job->place & 1)
        return;
    const char *unshown =
        seen->request.review && !seen->is_approved ? find_unshown(world, job, operation) : NULL;
    if ((seen->drifted >> job->place & 1) && world->oracle->stacks[job->stack_id].has_found_drift &&
        !(world->oracle->operations[model_id(operation->preview)].planned >> job->place & 1))
        oracle_fail(world, 10, "%s applies a plan from before the drift that was found",
                    operation->uuid);
    if (unshown)
        oracle_fail(world, 11, "%s brings %s/%s %s that review %d did not show", operation->uuid,
                    model_place(job->place).account_id, model_place(job->place).region, unshown,
                    seen->request.review);
}

static bool lists_removal(World *world, Id preview_id, int place)
{
    const ModelTask *task = model_task_at(model_operation(world, preview_id), place);
    return task && (task->task.status == TASK_COMPLETE ||
                    g_strcmp0(task->task.cause, CAUSE_REGION_DISABLED) == 0);
}

static void check_removals(World *world, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    Id listing =
        seen->is_approved ? model_id(operation->preview) : reviews_find_planner(world, operation);
    for (const ModelTask *task = model->tasks; task < model->tasks + model->task_count; task++)
        if (task->task.status == TASK_COMPLETE && !lists_removal(world, listing, task->place))
            oracle_fail(world, 11, "%s removed %s/%s, which nobody has seen", operation->uuid,
                        task->task.account_id, task->task.region);
}

/* An instance says that it waits for an output only if the review may change that output. */
static void check_deferrals(World *world, const ModelOperation *model)
{
    int review = world->oracle->operations[model->operation.id].request.review;
    for (Id id = 1; id < model->operation.id; id++) {
        const SeenOperation *other = &world->oracle->operations[id];
        if (!is_of_review(world, id) || other->request.review != review ||
            other->request.set == model->operation.set_id - 1 || other->request.kind != KIND_CREATE)
            continue;
        for (const ModelTask *task = model->tasks; task < model->tasks + model->task_count;
             task++) {
            const ModelTask *source = model_task_at(model_operation(world, id), task->place);
            Difference found = other->differences[task->place];
            bool stays = !source || source->task.status == TASK_UNCHANGED ||
                         (source->task.status == TASK_COMPLETE &&
                          model_part(found.before, 0) == model_part(found.after, 0));
            if (g_strcmp0(task->task.cause, CAUSE_DEFERRED) == 0
                    ? stays || !task_is_finished(source->task.status)
                    : task->had_job && model_definition(world, task->task.inputs_id)->depends &&
                          !stays)
                oracle_fail(world, 11, "%s is wrong about the output that %s/%s takes",
                            model->operation.uuid, task->task.account_id, task->task.region);
        }
    }
}

void reviews_note_ending(World *world, const ModelOperation *model)
{
    const Request *request = &world->oracle->operations[model->operation.id].request;
    if (request->review && request->previews && !KINDS[request->kind].removes)
        check_deferrals(world, model);
    if (request->review && !request->previews && KINDS[request->kind].removes)
        check_removals(world, model);
}

static guint64 fold(guint64 sum, const gint64 *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum = (sum ^ (guint64)values[i]) * 0x100000001b3U;
    return sum;
}

static guint64 fingerprint(World *world, const ModelSet *set)
{
    const gint64 of_set[] = {set->latest, set->promoted, set->scope};
    guint64 sum = fold(0, of_set, G_N_ELEMENTS(of_set));
    for (const ModelInstance *each = set->instances; each < set->instances + PLACES; each++) {
        const ModelStack *model = model_stack(world, each->stack_id);
        const gint64 values[] = {each->id,
                                 each->override,
                                 each->placement[0],
                                 each->status,
                                 each->dormant,
                                 each->unsettled,
                                 each->latest_operation_id,
                                 each->changed_by,
                                 each->last_job,
                                 each->failed_operation_id,
                                 each->region_disabled,
                                 model->version,
                                 model->depth,
                                 model->stack.good_inputs_id,
                                 model->stack.attempted_inputs_id,
                                 model->stack.last_attempt_ok,
                                 model->stack.adopted,
                                 model->stack.drifted,
                                 model->stack.drift_check_time};
        sum = fold(sum, values, G_N_ELEMENTS(values));
    }
    return sum;
}

void reviews_check_no_trace(World *world, int index)
{
    SeenSet *seen = &world->oracle->sets[index];
    bool is_reviewed = false;
    bool is_quiet = true;
    for (Id id = 1; id <= world->records.operation_count; id++)
        if (world->oracle->operations[id].phase < PHASE_COMPLETE &&
            model_operation(world, id)->operation.set_id == index + 1) {
            is_reviewed |= is_of_review(world, id);
            is_quiet &= is_of_review(world, id);
        }
    guint64 now = is_reviewed && is_quiet ? fingerprint(world, &world->records.sets[index]) : 0;
    if (now && seen->fingerprint && now != seen->fingerprint)
        oracle_fail(world, 11, "a review has changed %s", SET_NAMES[index]);
    seen->fingerprint = now;
}
