/* The model ledger's plans and results, and the effects that wait for a commit. */
#include "world.h"

static ModelTask *stored_task(Ledger *self, Id task_id)
{
    return &model_operation(WORLD(self), task_id / TASK_IDS)->tasks[task_id % TASK_IDS];
}

static ModelOperation *named(Ledger *self, const char *uuid)
{
    return model_operation(WORLD(self), model_id(uuid));
}

static Plan *get_plan(Ledger *self, Id task_id)
{
    const ModelTask *task = stored_task(self, task_id);
    if (!task->has_plan)
        return NULL;
    Plan plan = {task_id, g_strdup(task->inputs_hash), g_strdup(task->state_mark),
                 task->changes ? g_strdup("shape") : NULL, .destructive = task->destructive};
    return g_memdup2(&plan, sizeof plan);
}

static Plan *saved_plan(Ledger *self, const char *preview, Place place)
{
    const ModelTask *task = model_task_at(named(self, preview), model_place_index(place));
    return task && task->is_saved ? get_plan(self, task->task.id) : NULL;
}

static PlanCounts plan_counts(Ledger *self, Id operation_id)
{
    const ModelOperation *model = model_operation(WORLD(self), operation_id);
    PlanCounts counts = {0};
    for (int i = 0; i < model->task_count; i++) {
        counts.changing += model->tasks[i].changes;
        counts.reviewed += model->tasks[i].changes && model->tasks[i].is_reviewed;
        counts.destructive += model->tasks[i].destructive;
    }
    return counts;
}

static char *state_mark(Ledger *self, Id set_id, Place place, Id stack_id)
{
    int version = model_stack(WORLD(self), stack_id)->version;
    Id retained = model_set(WORLD(self), set_id)->retained[model_place_index(place)];
    return g_strdup_printf("%d:%d", (int)(version ? stack_id : retained), version);
}

static char *warnings(Ledger *self G_GNUC_UNUSED, Id task_id G_GNUC_UNUSED)
{
    return NULL;
}

static char *known_drift(Ledger *self G_GNUC_UNUSED, Id task_id G_GNUC_UNUSED)
{
    return NULL;
}

static void keep_log(Ledger *self, const Task *task, Id stack_id G_GNUC_UNUSED,
                     const Result *result)
{
    const ModelJob *job = result->payload;
    g_assert(!job || job->attempt == stored_task(self, task->id)->attempt);
}

static void keep_state(Ledger *self, Stack *stack, const Result *result)
{
    const ModelJob *job = result->payload;
    ModelStack *model = model_stack(WORLD(self), stack->id);
    model->version++;
    model->stack.resource_count = stack->resource_count = job->resource_count;
    model->output = model_content(WORLD(self), job->inputs_id) % 1000;
}

static void begin_plan(Ledger *self, Id operation_id G_GNUC_UNUSED, const Plan *marks)
{
    ModelTask *task = stored_task(self, marks->task_id);
    task->has_plan = true;
    g_strlcpy(task->inputs_hash, marks->inputs_hash, sizeof task->inputs_hash);
    g_strlcpy(task->state_mark, marks->state_mark, sizeof task->state_mark);
}

static void keep_plan(Ledger *self, const Operation *operation, const Task *task,
                      const Result *result, Keeping keeping)
{
    const ModelJob *job = result ? result->payload : NULL;
    ModelTask *model = stored_task(self, task->id);
    Id stack_id = model_set(WORLD(self), operation->set_id)->instances[model->place].stack_id;
    Stack *stack = &model_stack(WORLD(self), stack_id)->stack;
    bool is_check = keeping == KEEP_DRIFT || keeping == KEEP_DRIFT_OR_EARLIER;
    bool changes = !job || job->found_changes || keeping == KEEP_DRIFT_OR_EARLIER;
    if (stack_id && (is_check || keeping == KEEP_FAILED_CHECK))
        stack->failed_check_id = is_check ? 0 : operation->id;
    if (stack_id && is_check) {
        stack->drifted = changes;
        stack->finding_id = changes ? operation->id : 0;
        stack->drift_check_time = WORLD(self)->now;
    }
    if (keeping == KEEP_CHECKED || keeping == KEEP_FAILED_CHECK)
        return;
    model->is_saved = keeping == KEEP_PLAN;
    model->changes = changes;
    /* No job's plan begins and ends with nothing and has changes, so that stands for forgetting. */
    model->difference = job ? job->difference : (Difference){NOTHING, NOTHING, true};
    model->destructive = job && job->found_destruction;
}

static void discard_plans(Ledger *self, const char *uuid)
{
    for (int i = 0; i < PLACES; i++)
        named(self, uuid)->tasks[i].is_saved = false;
}

static int capacity(Ledger *self G_GNUC_UNUSED, const StackSet *set G_GNUC_UNUSED)
{
    return 4;
}

static MemoryNeed memory_need(Ledger *self, const StackSet *set,
                              const Operation *operation G_GNUC_UNUSED)
{
    return (MemoryNeed){JOB_MEMORY[set->id - 1], WORLD(self)->memory_budget};
}

static void start_job(Ledger *self, const JobOrder *order, bool reattaches)
{
    World *world = WORLD(self);
    const ModelTask *task = stored_task(self, order->task->id);
    bool plans = operation_only_reads(order->operation) || order->task->step == STEP_CHECK;
    Id stack_id = order->instance ? order->instance->stack.id : 0;
    world->starts[world->start_count++] =
        (ModelJob){task->attempt,
                   plans             ? JOB_PLANS
                   : order->destroys ? JOB_DESTROYS
                                     : JOB_APPLIES,
                   order->operation->id,
                   task->place,
                   order->task->wave,
                   order->task->step,
                   order->inputs_id,
                   stack_id,
                   order->destroys,
                   order->pin,
                   model_stack(world, stack_id)->damaged || world->met_damage,
                   .is_attached = reattaches,
                   .was_tracked = model_stack(world, stack_id)->stack.resource_count > 0};
    world->met_damage = false;
}

static void call_off(Ledger *self, const StackSet *set G_GNUC_UNUSED, const char *attempt_id,
                     CallOff how)
{
    World *world = WORLD(self);
    world->call_offs[world->call_off_count].attempt = (int)g_ascii_strtoll(attempt_id, NULL, 10);
    world->call_offs[world->call_off_count++].how = how;
}

static void check_health(Ledger *self, const StackSet *set G_GNUC_UNUSED,
                         const Operation *operation)
{
    World *world = WORLD(self);
    world->starts[world->start_count++] = (ModelJob){++world->records.serial, JOB_CHECKS_HEALTH,
                                                     operation->id, .wave = operation->wave};
}

static void read_directory(Ledger *self)
{
    WORLD(self)->wants_directory = true;
}

void model_bind_jobs(Ledger *ledger)
{
    ledger->plan = get_plan;
    ledger->saved_plan = saved_plan;
    ledger->plan_counts = plan_counts;
    ledger->state_mark = state_mark;
    ledger->warnings = warnings;
    ledger->known_drift = known_drift;
    ledger->keep_log = keep_log;
    ledger->keep_state = keep_state;
    ledger->begin_plan = begin_plan;
    ledger->keep_plan = keep_plan;
    ledger->discard_plans = discard_plans;
    ledger->capacity = capacity;
    ledger->memory_need = memory_need;
    ledger->start_job = start_job;
    ledger->call_off = call_off;
    ledger->check_health = check_health;
    ledger->read_directory = read_directory;
}
