/* Execution plans: a stand-alone stack's previews, under a name. */
#pragma once

#include "service/stacks/found_stack.h"
#include "service/stacks/rfs_inputs.h"

typedef struct {
    StackRef stack;
    const char *name;
    const char *id;
} PlanRef;

typedef struct {
    PlanRef plan;
    const char *description;
    TemplateRequest template;
} PlanRequest;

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

bool execution_plan_find(Call *call, const FoundStack *stack, const PlanRef *ref,
                         ExecutionPlan *plan, GError **error);

json_t *execution_plan_create(Call *call, const PlanRequest *request, GError **error);
json_t *execution_plan_apply(Call *call, const PlanRef *ref, GError **error);
json_t *execution_plan_delete(Call *call, const PlanRef *ref, GError **error);
