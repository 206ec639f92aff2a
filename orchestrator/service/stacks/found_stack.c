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

Standing standing_of(Call *call, StackSet *set)
{
    Standing standing = {set, instances_find(call->store, set->id, project_place(call)),
                         .status = STACK_CREATED};
    g_autoptr(GPtrArray) last =
        standing.instance ? tasks_of_stack(call->store, set, standing.instance, (Page){.limit = 1})
                          : NULL;
    if (last && last->len) {
        standing.task = g_ptr_array_steal_index(last, 0);
        standing.operation = operations_get_by_id(call->store, standing.task->operation_id);
    }
    if (standing.operation)
        standing.status = status_after(standing.task, standing.operation);
    /* Retention has taken the operations, or they ran no job. */
    else if (standing.instance && standing.instance->stack.good_inputs_id)
        standing.status = STACK_DEPLOYED;
    return standing;
}

void standing_clear(Standing *standing)
{
    g_clear_pointer(&standing->set, stack_set_free);
    g_clear_pointer(&standing->instance, instance_free);
    g_clear_pointer(&standing->task, task_free);
    g_clear_pointer(&standing->operation, operation_free);
}

char *standing_name(const Standing *standing)
{
    return standing->set->stack_region ? g_strdup(standing->set->name)
                                       : stack_name(&standing->instance->stack);
}

const char *standing_id(const Standing *standing)
{
    return standing->set->stack_region ? standing->set->uuid : standing->instance->stack.uuid;
}

bool standing_find(Call *call, const json_t *args, Standing *standing, GError **error)
{
    const char *name = json_text(args, "stack_name");
    const char *id = json_text(args, "stack_id");
    store_begin_read(call->store);
    StackSet *set = sets_find_for_stack(call->store, project_place(call), name);
    if (set)
        *standing = standing_of(call, set);
    if (!standing->instance)
        return fail(error, ERR_NOT_FOUND,
                    "there is no stack named '%s' in %s; 'stackfan stack list' shows them", name,
                    call->region);
    return !id || g_str_equal(id, standing_id(standing)) ||
           fail(error, ERR_ID_MISMATCH, "stack_id %s is not the id of the stack '%s'", id, name);
}

bool standing_find_to_change(Call *call, const json_t *args, Standing *standing, GError **error)
{
    g_autofree char *claim = g_strconcat(call->region, "/", json_text(args, "stack_name"), NULL);
    if (!call_claim(call, claim, error))
        return false;
    if (!standing_find(call, args, standing, error))
        return false;
    if (!standing->set->stack_region)
        return fail(
            error, ERR_DENIED,
            "this stack is an instance of the stack set '%s', and changes only through that set",
            standing->set->name);
    return call_check_may_own(call, error);
}

bool standing_check_idle(Call *call, const Standing *standing, ErrorKind kind, GError **error)
{
    if (!standing->operation || phase_is_finished(standing->operation->phase))
        return true;
    return fail(error, kind,
                "the stack '%s' is %s%s; 'stackfan stack wait %s --region %s' sees that to its end",
                standing->set->name, STACK_STATUS_NAMES[standing->status],
                operation_is_interrupted(call, standing->operation) ? ", and was interrupted" : "",
                standing->set->name, call->region);
}
