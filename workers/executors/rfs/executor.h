/* Runs each job as a native RFS stack in its target account. All of them share the cloud's loop. */
#pragma once

#include "accounts/cloud.h"
#include "workers/executor.h"

typedef struct {
    int max_stacks;
    char *agency; /* for RFS to deploy with; NULL for the job's own keys */
    int timeout;  /* seconds, for a set that names none */
} RfsSettings;

/* Borrows both. Free it only after cloud_stop. */
Executor *rfs_executor_new(const RfsSettings *settings, Cloud *cloud);
