#include "service/operations/full_disk_stop.h"

#include "service/operations/operations.h"
#include "service/stacks/found_stack.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "support/list.h"

void stop_room_free(StopRoom *room)
{
    room->resume_results(room);
}

static void add_attempts(Store *store, const Operation *operation, GPtrArray *ids)
{
    g_autoptr(GPtrArray) tasks = tasks_list(
        store, operation->id, (ListFilter){.status = TASK_STATUS_NAMES[TASK_RUNNING]}, PAGE_ALL);
    FOR_EACH (const Task, task, tasks)
        if (task->attempt_id)
            strings_add(ids, task->attempt_id);
}

/* Ends the snapshot. */
static StopRoom *make_room(Call *call, const StackSet *set, const GPtrArray *ids)
{
    store_end(call->store);
    Executor *executor = ids->len > 0 ? call_executor(call, set) : NULL;
    return executor && executor->make_room && executor->make_room(executor, ids, call->cancel_fd)
               ? executor
               : NULL;
}

StopRoom *stop_room_for_operation(Call *call, const OperationRef *ref, bool now)
{
    g_autoptr(StackSet) set = call_find_set(call, &ref->set, NULL);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, ref->id, NULL) : NULL;
    /* Any stop interrupts the preview that an operation waits for. */
    g_autoptr(Operation) preview = operation && operation->phase == PHASE_PLANNING
                                       ? operations_get(call->store, operation->preview)
                                       : NULL;
    g_autoptr(GPtrArray) ids = strings_new();
    if (operation && now)
        add_attempts(call->store, operation, ids);
    if (preview)
        add_attempts(call->store, preview, ids);
    return make_room(call, set, ids);
}

StopRoom *stop_room_for_stack(Call *call, const StackRef *ref)
{
    g_auto(FoundStack) stack = {0};
    g_autoptr(GPtrArray) unfinished =
        stack_find(call, ref, &stack, NULL) && stack.set->kind == SET_OF_ONE_STACK &&
                call_check_may_own(call, NULL)
            ? operations_unfinished(call->store, stack.set->id, (ListFilter){0})
            : NULL;
    g_autoptr(GPtrArray) ids = strings_new();
    for (guint i = 0; unfinished && i < unfinished->len; i++)
        add_attempts(call->store, unfinished->pdata[i], ids);
    return make_room(call, stack.set, ids);
}
