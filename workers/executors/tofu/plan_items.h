/* A plan in the detail of RFS's execution plans. */
#pragma once

#include "support/json.h"

/* Entries as in changes.h, for data sources and drift too. Each has the fields of RFS's
   ExecutionPlanItem, less its attributes, under "item", and its "module_address" if it has one. */
json_t *plan_items(const char *shown_plan, const GPtrArray *secrets);
