/* Describes a plan in as much detail as RFS's execution plans have. */
#pragma once

#include "support/json.h"

/* Returns changes.h entries, including data sources and drift. Each has RFS's ExecutionPlanItem
   fields, except the attributes, under "item", and a "module_address" if it is in a module. */
json_t *plan_items(const char *shown_plan, const GPtrArray *secrets);
