/* A preview's or drift check's instances, grouped by their changes. */
#pragma once

#include "model/limits.h"
#include "store/store.h"

/* {"groups", "planned_count", "unplanned_count", "inactive_count"}; see model/plan_groups.h. Either
   field of `only` may be NULL, and otherwise narrows the instances. A rollout's tasks are not
   counted. */
json_t *view_change_groups(Store *store, const Operation *operation, Place only,
                           const Limits *limits, const char *set_name);
/* [{"message", "instance_count"}], from hooks; NULL if there are none. */
json_t *view_warnings(Store *store, const Operation *operation);
