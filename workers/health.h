/* Runs the operator's health commands between waves, off the engine's thread. */
#pragma once

#include "accounts/settings.h"
#include "workers/executor.h"

typedef struct HealthChecks HealthChecks;

/* Borrows `commands`, which maps a name to a SourceCommand. */
HealthChecks *health_checks_new(GHashTable *commands);
/* Kills the running checks. They deliver no results. */
void health_checks_free(HealthChecks *checks);

typedef struct {
    const char *id; /* the result's attempt id */
    const char *name;
    json_t *env;
    const char *instances; /* the text of the file that STACKFAN_INSTANCES_FILE names */
} HealthCheck;

void health_checks_start(HealthChecks *checks, const HealthCheck *check, ResultSink sink);
