/* Reading a stack's execution plans. */
#pragma once

#include "service/stacks/execution_plans.h"

json_t *execution_plan_list(Call *call, const StackListRequest *request, GError **error);

json_t *execution_plan_show(Call *call, const PlanRef *ref, GError **error);
json_t *execution_plan_show_items(Call *call, const PlanRef *ref, GError **error);
json_t *execution_plan_estimate_price(Call *call, const PlanRef *ref, GError **error);
