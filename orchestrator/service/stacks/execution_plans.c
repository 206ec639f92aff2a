#include "service/stacks/execution_plans.h"

#include "model/names.h"
#include "service/operations/deployments.h"
#include "service/sets/draft.h"
#include "service/stacks/projects.h"
#include "service/stacks/stacks.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/tasks.h"
#include "support/bounds.h"
#include "support/list.h"

ExecutionPlan execution_plan_of(Call *call, const FoundStack *stack, Operation *operation)
{
    ExecutionPlan plan = {operation, tasks_first(call->store, operation->id),
                          .status = PLAN_CREATING};
    g_autoptr(Operation) applying =
        operation->follow_up ? operations_get(call->store, operation->follow_up) : NULL;
    if (operation->follow_up) {
        plan.status =
            applying && !phase_is_finished(applying->phase) ? PLAN_APPLYING : PLAN_APPLIED;
        plan.apply_time = applying ? applying->create_time : 0;
    } else if (phase_is_finished(operation->phase)) {
        plan.status =
            plan.task && plan.task->status == TASK_COMPLETE ? PLAN_AVAILABLE : PLAN_FAILED;
    }
    gint64 lifetime = (gint64)call->home->config->retention.plans * 1000;
    plan.is_expired = plan.status == PLAN_AVAILABLE &&
                      ((stack->operation && stack->operation->id > operation->id) ||
                       now_ms() - operation->create_time > lifetime ||
                       !plans_find_saved(call->store, operation->uuid, project_place(call)));
    return plan;
}

void execution_plan_clear(ExecutionPlan *plan)
{
    g_clear_pointer(&plan->operation, operation_free);
    g_clear_pointer(&plan->task, task_free);
}

bool execution_plan_find(Call *call, const FoundStack *stack, const PlanRef *ref,
                         ExecutionPlan *plan, GError **error)
{
    const char *name = ref->name;
    const char *id = ref->id;
    Operation *operation = operations_find_plan(call->store, stack->set->id, name);
    if (!operation)
        return fail(error, ERR_NO_PLAN,
                    "the stack has no execution plan named '%s'; 'stackfan plan list' shows them",
                    name);
    *plan = execution_plan_of(call, stack, operation);
    if (id && !g_str_equal(id, operation->uuid))
        return fail(error, ERR_PLAN_ID_MISMATCH,
                    "execution_plan_id %s is not the id of the plan '%s'", id, name);
    return plan->task || store_check(call->store, error);
}

static bool check_room(Call *call, const StackSet *set, const char *name, GError **error)
{
    g_autoptr(GPtrArray) plans = operations_list_plans(call->store, set->id, PAGE_ALL);
    int unfinished = 0;
    FOR_EACH (const Operation, plan, plans) {
        if (g_str_equal(plan->plan_name, name))
            return fail(error, ERR_PLAN_NAME_TAKEN,
                        "the stack already has an execution plan named '%s'; delete it, or choose "
                        "another name",
                        name);
        unfinished += !phase_is_finished(plan->phase);
    }
    if (plans->len >= MAX_EXECUTION_PLANS)
        return fail(error, ERR_QUOTA,
                    "the stack has its limit of %d execution plans; delete one first",
                    MAX_EXECUTION_PLANS);
    return unfinished < MAX_PARALLEL_OPERATIONS ||
           fail(error, ERR_TOO_MANY_PLANS,
                "%d execution plans of the stack are being made; wait for one to end", unfinished);
}

json_t *execution_plan_create(Call *call, const PlanRequest *request, GError **error)
{
    const char *name = request->plan.name;
    g_auto(FoundStack) stack = {0};
    /* Planning runs a template with the account's keys, the stack's state and its secrets. */
    bool brings_template = request->template.is_rfs ||
                           draft_is_given_template(&request->template.changes) ||
                           request->template.changes.upgrade;
    return (!brings_template || call_check_action(call, "rf:stack:deployStack", error)) &&
                   stack_find_to_change(call, &request->plan.stack, &stack, error) &&
                   name_check(name, "plan", error) &&
                   found_stack_check_idle(call, &stack, ERR_BUSY, error) &&
                   check_room(call, stack.set, name, error)
               ? stack_service_start(call, stack.set, (Intent){KIND_DEPLOY, .previews = true},
                                     &request->template, name, request->description, error)
               : NULL;
}

json_t *execution_plan_apply(Call *call, const PlanRef *ref, GError **error)
{
    g_auto(FoundStack) stack = {0};
    g_auto(ExecutionPlan) plan = {0};
    if (!stack_find_to_change(call, &ref->stack, &stack, error) ||
        !execution_plan_find(call, &stack, ref, &plan, error) ||
        !found_stack_check_idle(call, &stack, ERR_APPLY_TO_BUSY_STACK, error))
        return NULL;
    const char *name = plan.operation->plan_name;
    if (plan.status != PLAN_AVAILABLE)
        return fail_null(error, ERR_PLAN_UNAVAILABLE,
                         "the plan '%s' is %s, and only one that is AVAILABLE can be applied", name,
                         PLAN_STATUS_NAMES[plan.status]);
    if (plan.is_expired)
        return fail_null(error, ERR_PLAN_EXPIRED,
                         "the plan '%s' has expired: the stack has been deployed since, or it is "
                         "older than retention.plans. Create a new one",
                         name);
    return deployment_apply_preview(call, stack.set, plan.operation, &(RolloutOptions){0}, error);
}

json_t *execution_plan_delete(Call *call, const PlanRef *ref, GError **error)
{
    g_auto(FoundStack) stack = {0};
    g_auto(ExecutionPlan) plan = {0};
    if (!stack_find_to_change(call, &ref->stack, &stack, error) ||
        !execution_plan_find(call, &stack, ref, &plan, error))
        return NULL;
    if (plan.status == PLAN_CREATING || plan.status == PLAN_APPLYING)
        return fail_null(error, ERR_DELETE_PLAN, "the plan '%s' is %s; wait for that to end",
                         plan.operation->plan_name, PLAN_STATUS_NAMES[plan.status]);
    store_begin_write(call->store);
    operations_delete_plan(call->store, plan.operation);
    return call_commit(call, NULL, error) ? json_object() : NULL;
}
