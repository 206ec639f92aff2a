#include "service/stacks/found_stack.h"

#include "service/operations/operations.h"
#include "service/stacks/projects.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/sets.h"
#include "store/tasks.h"

static StackStatus status_after(const Task *task, const Operation *operation)
{
    bool deletes = operation_traits(operation)->removes;
    bool undoes = task->step == STEP_ROLLBACK || operation->kind == KIND_UNDO;
    if (!task_is_finished(task->status))
        return deletes ? STACK_DELETING : undoes ? STACK_ROLLING_BACK : STACK_DEPLOYING;
    if (deletes)
        return STACK_DELETION_FAILED;
    if (task->status == TASK_COMPLETE)
        return STACK_DEPLOYED;
    return task->rolled_back ? STACK_ROLLED_BACK
           : undoes          ? STACK_ROLLBACK_FAILED
                             : STACK_DEPLOYMENT_FAILED;
}

FoundStack found_stack_of(Call *call, StackSet *set)
{
    FoundStack found = {set, instances_find(call->store, set->id, project_place(call)),
                        .status = STACK_CREATED};
    g_autoptr(GPtrArray) last =
        found.instance ? tasks_of_stack(call->store, set, found.instance, (Page){.limit = 1})
                       : NULL;
    if (last && last->len) {
        found.task = g_ptr_array_steal_index(last, 0);
        found.operation = operations_get_by_id(call->store, found.task->operation_id);
    }
    if (found.operation)
        found.status = status_after(found.task, found.operation);
    /* Retention has taken the operations, or they ran no job. */
    else if (found.instance && found.instance->stack.good_inputs_id)
        found.status = STACK_DEPLOYED;
    return found;
}

void found_stack_clear(FoundStack *found)
{
    g_clear_pointer(&found->set, stack_set_free);
    g_clear_pointer(&found->instance, instance_free);
    g_clear_pointer(&found->task, task_free);
    g_clear_pointer(&found->operation, operation_free);
}

char *found_stack_name(const FoundStack *found)
{
    return found->set->kind == SET_OF_ONE_STACK ? g_strdup(found->set->name)
                                                : stack_name(&found->instance->stack);
}

const char *found_stack_id(const FoundStack *found)
{
    return found->set->kind == SET_OF_ONE_STACK ? found->set->uuid : found->instance->stack.uuid;
}

bool stack_find(Call *call, const StackRef *ref, FoundStack *found, GError **error)
{
    const char *name = ref->name;
    const char *id = ref->id;
    store_begin_read(call->store);
    StackSet *set = sets_find_for_stack(call->store, project_place(call), name);
    if (set)
        *found = found_stack_of(call, set);
    if (!found->instance)
        return fail(error, ERR_NOT_FOUND,
                    "there is no stack named '%s' in %s; 'stackfan stack list' shows them", name,
                    call->region);
    return !id || g_str_equal(id, found_stack_id(found)) ||
           fail(error, ERR_ID_MISMATCH, "stack_id %s is not the id of the stack '%s'", id, name);
}

bool stack_find_to_change(Call *call, const StackRef *ref, FoundStack *found, GError **error)
{
    g_autofree char *lock_key = g_strconcat(call->region, "/", ref->name, NULL);
    if (!call_lock_set(call, lock_key, error))
        return false;
    if (!stack_find(call, ref, found, error))
        return false;
    if (found->set->kind == SET_OF_INSTANCES)
        return fail(
            error, ERR_DENIED,
            "this stack is an instance of the stack set '%s', and changes only through that set",
            found->set->name);
    return call_check_may_own(call, error);
}

bool found_stack_check_idle(Call *call, const FoundStack *found, ErrorKind kind, GError **error)
{
    if (!found->operation || phase_is_finished(found->operation->phase))
        return true;
    return fail(error, kind,
                "the stack '%s' is %s%s; 'stackfan stack wait %s --region %s' sees that to its end",
                found->set->name, STACK_STATUS_NAMES[found->status],
                operation_is_interrupted(call, found->operation) ? ", and was interrupted" : "",
                found->set->name, call->region);
}
