/* Runs jobs with OpenTofu on this machine, each under a runner process. */
#pragma once

#include "workers/executor.h"
#include "workers/executors/tofu/settings.h"
#include "workers/job_keys.h"

#define JOBS_DIR "jobs"
#define SALVAGE_DIR "salvage"

/* Keeps its files in jobs/, cache/ and salvage/ under `home`. Borrows `settings` and `cloud`. */
Executor *tofu_executor_new(const char *home, const TofuSettings *settings, int workers,
                            Cloud *cloud);

/* What an executor needs from the process that it runs in. Borrowed. */
typedef struct {
    /* As job_keys_fetch. It is the last step before tofu starts. */
    JobKeys *(*fetch_keys)(void *source, const Job *job, bool (*gave_up)(void *data), void *data,
                           GError **error);
    void *source;
    const char *ca_file; /* that the keys may name, for the sandbox to show; may be NULL */
    bool shares_home;    /* with other processes, so that inits must take turns */
} TofuHost;

/* The same, for a process that has no cloud of its own. */
Executor *tofu_executor_new_hosted(const char *home, const TofuSettings *settings, int workers,
                                   TofuHost host);
