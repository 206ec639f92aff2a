/* Counts over the whole home. */
#pragma once

#include "store/store.h"

int statistics_sets(Store *store);
int statistics_unfinished_operations(Store *store);
int statistics_running_tasks(Store *store);
/* Adds to `counts`, which is indexed by InstanceStatus. */
void statistics_instances(Store *store, int *counts);
