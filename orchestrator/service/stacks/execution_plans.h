/* Execution plans: a stand-alone stack's previews, under a name. */
#pragma once

#include "service/stacks/found_stack.h"

typedef struct {
    Operation *operation;
    Task *task;
    PlanStatus status;
    gint64 apply_time;
    bool is_expired;
} ExecutionPlan;

/* Takes the operation. */
ExecutionPlan execution_plan_of(Call *call, const FoundStack *stack, Operation *operation);
void execution_plan_clear(ExecutionPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExecutionPlan, execution_plan_clear)
/* By the execution_plan_name and execution_plan_id in `args`. */
bool execution_plan_find(Call *call, const FoundStack *stack, const json_t *args,
                         ExecutionPlan *plan, GError **error);

json_t *execution_plan_create(Call *call, const json_t *args, GError **error);
json_t *execution_plan_apply(Call *call, const json_t *args, GError **error);
json_t *execution_plan_delete(Call *call, const json_t *args, GError **error);
