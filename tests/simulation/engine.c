#include "engine.h"

#include "oracle.h"

enum {
    MOST_COMMITS_IN_A_ROW = 500
};

static Moment moment(const World *world)
{
    bool is_fresh = world->now - world->read_time <= MAX_AGE;
    return (Moment){world->now, world->now,
                    is_fresh                    ? DIRECTORY_FRESH
                    : world->reading_has_failed ? DIRECTORY_UNREADABLE
                                                : DIRECTORY_STALE,
                    "it is down", false};
}

bool model_engine_read_directory(World *world)
{
    world->reading_has_failed = world->directory_is_down;
    if (world->directory_is_down)
        return false;
    for (int account = 0; account < ACCOUNTS; account++) {
        const ModelAccount *now = &world->truth[account];
        ModelAccount *known = &world->accounts[account];
        if (now->unit != known->unit || now->suspended != known->suspended ||
            now->departed != known->departed)
            oracle_account_changed(world, account);
        *known = *now;
    }
    world->read_time = world->now;
    return true;
}

static ModelJob *find_job(World *world, int attempt)
{
    for (int i = 0; i < world->job_count; i++)
        if (world->jobs[i].attempt == attempt)
            return &world->jobs[i];
    return NULL;
}

static void remove_job(World *world, ModelJob *job)
{
    *job = world->jobs[--world->job_count];
}

static void end_as(ModelJob *job, ResultKind kind, const char *message)
{
    job->has_ended = true;
    job->result.kind = kind;
    job->result.message = message;
}

/* Carries out the committed effects. A reattached job may never have started, if the crash came
   before its start. */
static void carry_out(World *world)
{
    for (int i = 0; i < world->start_count; i++) {
        ModelJob *job = find_job(world, world->starts[i].attempt);
        if (!job) {
            job = &world->jobs[world->job_count++];
            *job = world->starts[i];
            job->lacks_region = world->disabled >> job->place & 1;
            if (job->is_attached)
                end_as(job, RESULT_NOT_STARTED, NULL);
            else if (job->is_doomed)
                end_as(job, RESULT_FAILED, "The stored state is damaged.");
            else
                oracle_job_started(world, job);
        }
        job->is_attached = true;
    }
    for (int i = 0; i < world->call_off_count; i++) {
        ModelJob *job = find_job(world, world->call_offs[i].attempt);
        if (job && world->call_offs[i].how == CALL_OFF_RELEASE)
            remove_job(world, job);
        else if (job && world->call_offs[i].how == CALL_OFF_INTERRUPT)
            job->is_called_off = true;
        else if (job)
            job->is_withdrawn = world->has_restrictions;
    }
}

static void drop_effects(World *world)
{
    world->start_count = world->call_off_count = 0;
}

/* Whether the job's result has been stored, and a crash came before the job was released. */
static bool is_left_over(World *world, const ModelJob *job)
{
    const ModelTask *task = model_task_at(model_operation(world, job->operation_id), job->place);
    return task->task.status != TASK_RUNNING || task->task.retry_time ||
           task->attempt != job->attempt;
}

static void restart(World *world)
{
    drop_effects(world);
    lifecycle_free(world->lifecycle);
    world->lifecycle = lifecycle_new(&world->ledger);
    for (int i = world->job_count; i-- > 0;) {
        world->jobs[i].is_attached = false;
        /* The other histories were recorded with what is left over. */
        if (world->jobs[i].role == JOB_CHECKS_HEALTH ||
            (world->has_restrictions && is_left_over(world, &world->jobs[i])))
            remove_job(world, &world->jobs[i]);
    }
    for (Id id = 1; id <= world->records.operation_count; id++)
        model_operation(world, id)->is_driven = false;
}

/* Takes on every unfinished operation, as a server does. */
static void drive_all(World *world, const Moment *now)
{
    for (Id id = 1; id <= world->records.operation_count; id++) {
        const ModelOperation *model = model_operation(world, id);
        if (!model->is_driven && model->operation.phase < PHASE_COMPLETE)
            lifecycle_step(world->lifecycle,
                           &(LifecycleEvent){LIFECYCLE_DRIVE, .operation_uuid = model_uuid(id)},
                           now, NULL);
    }
}

bool model_engine_commit(World *world, const LifecycleEvent *event)
{
    static Records before;
    int fate = world->is_calm ? 0 : world_pick(world, 400);
    bool fails = fate == 1 || fate == 2;
    if (fails)
        before = world->records;
    Moment now = moment(world);
    drive_all(world, &now);
    g_autoptr(GError) refusal = NULL;
    bool is_taken = !event || lifecycle_step(world->lifecycle, event, &now, &refusal) == STEP_TAKEN;
    if (refusal)
        world_tell(world, "      refused: %s", refusal->message);
    lifecycle_step(world->lifecycle, &(LifecycleEvent){.kind = LIFECYCLE_ADVANCE}, &now, NULL);
    if (fails) {
        world_tell(world, fate == 1 ? "   the commit fails" : "   crash before the commit");
        world->records = before;
        if (fate == 1)
            lifecycle_rewind(world->lifecycle, &now);
        else
            restart(world);
        drop_effects(world);
        return false;
    }
    lifecycle_committed(world->lifecycle);
    if (event && is_taken)
        oracle_event_taken(world, event);
    if (fate >= 3 && fate <= 6) {
        world_tell(world, "   crash after the commit");
        restart(world);
    }
    carry_out(world);
    drop_effects(world);
    oracle_committed(world);
    return is_taken;
}

static bool has_work(World *world)
{
    for (Id id = 1; id <= world->records.operation_count; id++)
        if (!model_operation(world, id)->is_driven &&
            model_operation(world, id)->operation.phase < PHASE_COMPLETE)
            return true;
    return lifecycle_next_due(world->lifecycle) <= world->now;
}

static bool is_half_accepted(World *world)
{
    for (Id id = 1; id <= world->records.operation_count; id++)
        if (model_operation(world, id)->accepted_up_to)
            return true;
    return false;
}

void model_engine_settle(World *world)
{
    for (int commits = 0; !oracle_has_failed(world); commits++) {
        /* The history's next step then comes between two pages. */
        if (!world->is_calm && is_half_accepted(world) && world_chance(world, 20))
            return;
        bool reads = world->wants_directory;
        world->wants_directory = false;
        if (reads)
            model_engine_read_directory(world);
        if (!reads && !has_work(world))
            return;
        if (commits == MOST_COMMITS_IN_A_ROW)
            oracle_fail(world, 8, "the engine repeats its batch for ever");
        /* After a failed commit, a server tries again. */
        while (!model_engine_commit(world, NULL))
            continue;
    }
}

void model_engine_crash(World *world)
{
    restart(world);
}

void model_engine_restore(World *world)
{
    restart(world);
    world->job_count = 0;
    for (Id id = 1; id <= world->records.operation_count; id++)
        if (model_operation(world, id)->operation.phase < PHASE_COMPLETE)
            lifecycle_abandon(&world->ledger, model_uuid(id));
    world->met_damage = false;
    for (int set = 0; set < SETS; set++)
        world->records.sets[set].restored = true;
    oracle_restored(world);
}

static ResultKind choose_ending(World *world, const ModelJob *job, int content)
{
    if (job->is_called_off)
        return world_chance(world, 30) ? RESULT_NOT_STARTED : RESULT_STOPPED;
    if (job->is_withdrawn && world_chance(world, 40))
        return RESULT_NOT_STARTED;
    if (world->is_calm)
        return RESULT_SUCCEEDED;
    if ((world->throttled >> job->place & 1) &&
        world_chance(world, job->role == JOB_PLANS ? 30 : 65))
        return world_chance(world, 15) ? RESULT_TIMED_OUT : RESULT_FAILED;
    if (job->role == JOB_APPLIES && content % 1000 == world->bad_value && job->place % 3 == 0)
        return RESULT_FAILED;
    static const ResultKind mishaps[] = {RESULT_FAILED, RESULT_FAILED,     RESULT_FAILED,
                                         RESULT_FAILED, RESULT_TIMED_OUT,  RESULT_STOPPED,
                                         RESULT_LOST,   RESULT_NOT_STARTED};
    int roll = world_pick(world, job->role == JOB_PLANS      ? 200
                                 : job->role == JOB_DESTROYS ? 40
                                                             : 100);
    ResultKind kind = roll < (int)G_N_ELEMENTS(mishaps) ? mishaps[roll] : RESULT_SUCCEEDED;
    return kind == RESULT_LOST && job->role == JOB_PLANS ? RESULT_FAILED : kind;
}

static const char *choose_message(World *world, const ModelJob *job, ResultKind kind)
{
    if (kind == RESULT_SUCCEEDED)
        return "done";
    bool passes = world->has_restrictions && kind != RESULT_NOT_STARTED && kind != RESULT_STOPPED &&
                  ((world->throttled >> job->place & 1) || world_chance(world, 50));
    return passes ? THROTTLED : "it went wrong";
}

static void make_plan(World *world, ModelJob *job, bool is_tracked)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    const Resources *real = &world->cloud[operation->set_id - 1][job->place];
    int content = model_content(world, job->inputs_id);
    job->difference =
        (Difference){is_tracked ? real->content : NOTHING, job->plans_destroy ? NOTHING : content,
                     is_tracked && real->drifted && !job->plans_destroy};
    job->found_destruction = (job->plans_destroy || operation->replaces) && is_tracked;
    job->found_changes = job->plans_destroy ? is_tracked
                         : operation_mode(operation) == OPERATION_CHECKS_DRIFT
                             ? real->drifted
                             : !is_tracked || real->drifted || operation->replaces ||
                                   real->content % ENGINE_WEIGHT != content % ENGINE_WEIGHT;
}

static void run_job(World *world, ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    Resources *real = &world->cloud[operation->set_id - 1][job->place];
    int content = model_content(world, job->inputs_id);
    int template_id = model_definition(world, job->inputs_id)->template_id;
    bool is_tracked = model_stack(world, job->stack_id)->stack.resource_count > 0;
    if (job->lacks_region) {
        end_as(job, RESULT_FAILED, "the region is not enabled");
        job->result.no_region = true;
        oracle_job_ended(world, job);
        return;
    }
    ResultKind kind = choose_ending(world, job, content);
    end_as(job, kind, choose_message(world, job, kind));
    if (job->role == JOB_PLANS) {
        /* A rollout may have written another state since. */
        make_plan(world, job, operation->review ? job->was_tracked : is_tracked);
        return;
    }
    bool succeeded = kind == RESULT_SUCCEEDED;
    job->result.touched = succeeded || (kind != RESULT_NOT_STARTED && world_chance(world, 60));
    job->result.has_state = job->result.touched && kind != RESULT_LOST;
    job->result.reshaped = job->result.touched && job->role == JOB_APPLIES && is_tracked &&
                           (template_id + 1) / 2 > (real->template_id + 1) / 2;
    Resources before = *real;
    if (job->result.touched && (job->role == JOB_APPLIES || is_tracked))
        *real = (Resources){job->role == JOB_APPLIES || !succeeded,
                            succeeded && job->role == JOB_APPLIES ? content : 0,
                            job->role == JOB_APPLIES ? template_id : real->template_id, false};
    /* A targeted apply leaves the other resources as they were. */
    if (operation->partial && job->step == STEP_MAIN && job->result.touched) {
        real->content = is_tracked && before.content == content ? real->content : 0;
        real->drifted = before.drifted;
    }
    /* The next attempt's plan then does more than the first. */
    if (job->result.has_state && g_str_equal(job->result.message, THROTTLED))
        real->drifted |= world_chance(world, 20);
    job->resource_count = job->role == JOB_APPLIES || (is_tracked && !succeeded);
    oracle_job_ended(world, job);
}

static void run_health_check(World *world, ModelJob *job)
{
    bool is_sick = !world->is_calm && world_chance(world, 15);
    for (int place = 0; place < PLACES && !world->is_calm; place++)
        is_sick |=
            world->cloud[model_operation(world, job->operation_id)->operation.set_id - 1][place]
                    .content %
                1000 ==
            world->bad_value;
    end_as(job, is_sick ? RESULT_FAILED : RESULT_SUCCEEDED, "it is sick");
    world_tell(world, "   the health check of op%d %s", (int)job->operation_id,
               is_sick ? "fails" : "passes");
    oracle_job_ended(world, job);
}

bool model_engine_end_a_job(World *world)
{
    ModelJob *job = world->job_count ? &world->jobs[world_pick(world, world->job_count)] : NULL;
    if (!job)
        return false;
    if (!job->has_ended)
        (job->role == JOB_CHECKS_HEALTH ? run_health_check : run_job)(world, job);
    ModelJob ended = *job;
    char attempt[16];
    g_snprintf(attempt, sizeof attempt, "%d", job->attempt);
    ended.result.attempt_id =
        job->role == JOB_CHECKS_HEALTH ? model_uuid(job->operation_id) : attempt;
    ended.result.payload = &ended;
    bool is_taken =
        job->is_attached &&
        model_engine_commit(world, &(LifecycleEvent){LIFECYCLE_RESULT, .result = &ended.result});
    job = is_taken && ended.role == JOB_CHECKS_HEALTH ? find_job(world, ended.attempt) : NULL;
    if (job)
        remove_job(world, job);
    model_engine_settle(world);
    return true;
}
