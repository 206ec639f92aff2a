#include "service/operations.h"

#include "scheduler/skips.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "support/list.h"

bool operation_is_interrupted(const Call *call, const Operation *operation)
{
    const Engine *engine = call->home->engine;
    return !operation_is_finished(operation->status) &&
           (!engine || !g_str_equal(operation->engine_id, engine_id(engine)));
}

bool operation_fail_in_the_way(const Call *call, const StackSet *set, const Operation *operation,
                               ErrorKind kind, GError **error)
{
    if (operation_is_interrupted(call, operation))
        return fail(
            error, kind,
            "operation %.8s of '%s' was interrupted. Finish it with 'stackfan op resume %s', or "
            "end it with 'stackfan op stop %s %.8s'",
            operation->uuid, set->name, set->name, set->name, operation->uuid);
    return fail(
        error, kind,
        "operation %.8s of '%s' is in progress. Wait for it with 'stackfan op watch %s %.8s'",
        operation->uuid, set->name, set->name, operation->uuid);
}

Operation *operation_service_find(Call *call, const StackSet *set, const json_t *args,
                                  GError **error)
{
    const char *id = json_text(args, "stack_set_operation_id");
    g_autoptr(GPtrArray) unfinished =
        g_str_equal(id, "active") ? operations_unfinished(call->store, set->id) : NULL;
    if (unfinished && unfinished->len > 0)
        return g_ptr_array_steal_index(unfinished, unfinished->len - 1);
    bool latest = unfinished || g_str_equal(id, "latest");
    g_autoptr(GPtrArray) found = latest ? operations_list(call->store, set->id, (Page){0, 1})
                                        : operations_match(call->store, set->id, id);
    if (found->len == 1)
        return g_ptr_array_steal_index(found, 0);
    if (latest)
        return fail_null(
            error, ERR_NOT_FOUND,
            "the set '%s' has had no operation; 'stackfan instances create' starts one", set->name);
    return fail_null(
        error, found->len ? ERR_INVALID : ERR_NOT_FOUND,
        "%s operation of '%s' has an id starting '%s'; 'stackfan op list %s' shows them",
        found->len ? "more than one" : "no", set->name, id, set->name);
}

char *operation_service_stop(Call *call, const json_t *args, GError **error)
{
    /* No claim on the set: a stop must not wait behind another request's checks. */
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, args, error) : NULL;
    if (!operation)
        return NULL;
    if (operation_is_finished(operation->status))
        return fail_null(error, ERR_CONFLICT, "operation %.8s has already ended, as %s",
                         operation->uuid, OPERATION_STATUS_NAMES[operation->status]);
    store_end(call->store);
    return engine_stop_operation(call->home->engine, operation->uuid, json_flag(args, "now"), error)
               ? g_strdup(operation->uuid)
               : NULL;
}

/* Accounts may have been suspended, or have left, while the operation lay interrupted. */
static bool mark_inactive_accounts(Call *call, const Operation *operation, GError **error)
{
    store_begin_write(call->store);
    ListFilter waiting = {.status = TASK_STATUS_NAMES[TASK_WAITING]};
    g_autoptr(GPtrArray) tasks = tasks_list(call->store, operation->id, waiting, PAGE_ALL);
    FOR_EACH (const Task, task, tasks) {
        const char *cause = account_skip_cause(org_account(call->org, task->account_id));
        if (cause)
            tasks_set_skip_cause(call->store, task->id, cause);
    }
    return store_commit(call->store, error);
}

char *operation_service_resume(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, args, error);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, args, error) : NULL;
    if (!operation)
        return NULL;
    bool resumed = !operation_is_interrupted(call, operation) ||
                   (mark_inactive_accounts(call, operation, error) &&
                    engine_drive(call->home->engine, operation->uuid, error));
    return resumed ? g_strdup(operation->uuid) : NULL;
}

GPtrArray *operation_service_logs(Call *call, const StackSet *set, const Task *task)
{
    GPtrArray *logs = tasks_logs(call->store, task->id);
    Executor *executor = call_executor(call, set);
    JobLog live = {task->step, task->attempt_id && executor->live_log
                                   ? executor->live_log(executor, task->attempt_id)
                                   : NULL};
    if (live.log)
        g_ptr_array_add(logs, g_memdup2(&live, sizeof live));
    return logs;
}
