#include "lifecycle/run.h"

#include "lifecycle/phases.h"
#include "lifecycle/reviews.h"
#include "model/review.h"

static Change *find_change(Ledger *ledger, const Operation *operation)
{
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, operation->set_id);
    FOR_EACH (const Change, change, changes)
        if (change->id == operation->change_id)
            return g_ptr_array_steal_index(changes, change_index);
    return NULL;
}

Run *run_new(Ledger *ledger, Operation *operation, const Moment *now)
{
    StackSet *set = ledger->set(ledger, operation->set_id);
    if (!set) {
        operation_free(operation);
        return NULL;
    }
    review_settings_apply(set, operation);
    g_autoptr(GPtrArray) tallies = ledger->tallies(ledger, operation->id);
    RegionTally sum = region_tally_sum(tallies);
    Run *run = g_new(Run, 1);
    *run = (Run){
        .ledger = ledger,
        .now = now,
        .set = set,
        .operation = operation,
        .does = operation_traits(operation),
        .guards = ledger->guards(ledger, set, operation),
        .change = operation->change_id ? find_change(ledger, operation) : NULL,
        .running_tasks =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)task_free),
        .may_be_accepting = operation->accepted,
        .finished = sum.total - sum.counts[TASK_WAITING] - sum.counts[TASK_RUNNING],
    };
    g_autoptr(Operation) preview =
        operation->preview ? ledger->operation(ledger, operation->preview) : NULL;
    g_autoptr(GPtrArray) dependencies = ledger->dependencies(ledger, set->id, operation->revision);
    run->has_dependencies =
        dependencies->len > 0 || !revision_number_is_public(operation->revision);
    run->preview_id = preview && !preview->origin ? preview->id : 0;
    run->reviewed = review_counterpart(run);
    if (operation->phase == PHASE_BAKING) {
        gint64 whole = (gint64)run->guards.waves[operation->wave].bake_seconds * 1000;
        run->bake_end = now->monotonic + CLAMP(operation->bake_end - now->wall, 0, whole);
    }
    return run;
}

void run_free(Run *run)
{
    stack_set_free(run->set);
    operation_free(run->operation);
    g_clear_pointer(&run->reviewed, operation_free);
    g_clear_pointer(&run->change, change_free);
    g_hash_table_unref(run->running_tasks);
    g_queue_clear_full(&run->awaiting_retry, (GDestroyNotify)task_free);
    g_clear_pointer(&run->regions, g_ptr_array_unref);
    g_free(run->scheduler.lanes);
    g_free(run);
}

void run_reload_set(Run *run)
{
    StackSet *set = run->ledger->set(run->ledger, run->set->id);
    if (set) {
        review_settings_apply(set, run->operation);
        stack_set_free(run->set);
        run->set = set;
    }
}

int run_running(const Run *run)
{
    return (int)g_hash_table_size(run->running_tasks);
}

bool run_only_reads(const Run *run)
{
    return operation_only_reads(run->operation);
}

void run_move(Run *run, Phase to, const char *message)
{
    run->has_read_directory &= to == PHASE_RUNNING && run->operation->phase == PHASE_SCREENING;
    g_clear_pointer(&run->regions, g_ptr_array_unref);
    phase_move(run->ledger, run->operation, to, message);
    if (phase_awaits_a_person(to))
        run->ledger->notify(run->ledger, NOTICE_AWAITS_A_PERSON, run->set, run->operation);
}

void run_abort(Run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (phase_may_move(run->operation->phase, PHASE_FAILING))
        run_move(run, PHASE_FAILING, message);
}

void run_stop(Run *run, bool interrupts, const char *message)
{
    const Operation *operation = run->operation;
    Phase to = interrupts ? PHASE_INTERRUPTING : PHASE_STOPPING;
    if (phase_may_move(operation->phase, to))
        run_move(run, to, phase_is_ending(operation->phase) ? operation->status_message : message);
    run_call_off(run);
}

/* A plain stop lets running jobs finish, and rollbacks start. */
void run_call_off(Run *run)
{
    bool interrupts = run->operation->phase == PHASE_INTERRUPTING;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->running_tasks);
    for (gpointer running = NULL; g_hash_table_iter_next(&iterator, NULL, &running);) {
        const Task *task = running;
        if (interrupts || task->step != STEP_ROLLBACK)
            run->ledger->call_off(run->ledger, run->set, task->attempt_id,
                                  interrupts ? CALL_OFF_INTERRUPT : CALL_OFF_WITHDRAW);
    }
}

static bool destroys(const Run *run)
{
    return run->does->removes && !run->does->forgets;
}

/* A destroy always waits for the reading. Other work waits for one after each pause, and then
   goes on while the next is made: a large directory takes long to read. */
bool run_knows_directory(Run *run)
{
    if (run_only_reads(run))
        return true;
    if (run->now->directory != DIRECTORY_STALE)
        return run->has_read_directory = true;
    run->ledger->read_directory(run->ledger);
    return run->has_read_directory && !destroys(run);
}

static bool has_rights(Run *run)
{
    g_autofree char *denial =
        run->rights_checked ? NULL
                            : run->ledger->denial(run->ledger, run->set, run->operation, NULL);
    run->rights_checked = !denial;
    g_autofree char *message =
        denial ? g_strdup_printf("It may not go on as it was started: %s.", denial) : NULL;
    /* A preview or a drift check is stopped and not paused, since it is easy to ask for again. */
    if (denial && run_only_reads(run))
        run_stop(run, false, message);
    else if (denial)
        run_move(run, PHASE_AWAITING_RESUME, message);
    return !denial;
}

bool run_may_act(Run *run)
{
    if (!run_knows_directory(run))
        return false;
    if (run->now->directory == DIRECTORY_UNREADABLE && destroys(run) && !run_only_reads(run)) {
        run_abort(run, "Nothing more is destroyed, since the directory cannot be read: %s.",
                  run->now->directory_problem);
        return false;
    }
    return has_rights(run);
}

Work run_work(const Run *run, const Task *task, const Stack *stack)
{
    if (task->step == STEP_ROLLBACK && stack->good_inputs_id)
        return (Work){false, stack->good_inputs_id};
    /* Only the template that made the resources is sure to configure their providers. */
    if (task->step == STEP_ROLLBACK || run->does->removes)
        return (Work){true, stack->state_inputs_id ? stack->state_inputs_id : task->inputs_id};
    return (Work){false, task->inputs_id};
}

Instance *run_planned_instance(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    Instance *instance = ledger->instance(ledger, run->set->id, PLACE_OF(task));
    return !instance && run->does->creates && !run->operation->repeats
               ? ledger->left_behind(ledger, run->set->id, PLACE_OF(task))
               : instance;
}

Instance *run_instance(const Run *run, const Task *task)
{
    return run_only_reads(run) ? run_planned_instance(run, task)
                               : run->ledger->instance(run->ledger, run->set->id, PLACE_OF(task));
}

bool run_finds_newer_overrides(const Run *run, const Task *task, const Instance *instance)
{
    return instance->changed_by > MAX(task->as_of, run->operation->id) &&
           has_undeployed_overrides(run->ledger, run->set->id, instance);
}
