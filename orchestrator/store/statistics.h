/* Counts over the whole home. */
#pragma once

#include "store/store.h"

int statistics_sets(Store *store);
int statistics_unfinished_operations(Store *store);
int statistics_running_tasks(Store *store);
/* Adds to `counts`, which is indexed by InstanceStatus. */
void statistics_instances(Store *store, int *counts);
/* Also counts the operations that wait at a gate or to be resumed. */
int statistics_operations_awaiting_approval(Store *store);
int statistics_failing_schedules(Store *store);
/* These two are 0 if there is no such time. */
gint64 statistics_next_schedule_time(Store *store);
gint64 statistics_organization_time(Store *store);
