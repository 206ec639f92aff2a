/* Runs each job as a native RFS stack in its target account. All of them share the cloud's loop. */
#pragma once

#include "accounts/cloud.h"
#include "workers/executor.h"

typedef struct {
    int max_stacks;
    char *agency; /* the agency that RFS deploys with; NULL to use the job's own keys */
    int timeout;  /* seconds; the default for a set with no timeout */
} RfsSettings;

/* Borrows `settings` and `cloud`. Free the executor only after cloud_stop. */
Executor *rfs_executor_new(const RfsSettings *settings, Cloud *cloud);
