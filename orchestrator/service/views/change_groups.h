/* A preview's or drift check's instances, grouped by their changes. */
#pragma once

#include "store/store.h"

/* [{"destructive", "instances", "changes"}]: the destructive groups first, then the largest. The
   changes are those of the group's first instance. */
json_t *view_change_groups(Store *store, const Operation *operation);
/* [{"message", "instance_count"}], from hooks; NULL if there are none. */
json_t *view_warnings(Store *store, const Operation *operation);
