/* Runs jobs on a Nomad cluster. Nomad only starts `stackfan worker` somewhere; all else passes
   between that worker and the server, through worker_api.h. */
#pragma once

#include "workers/executors/nomad/worker_api.h"

/* Borrowed. */
typedef struct {
    const NomadSettings *settings;
    const TofuSettings *tofu;
    const Vault *vault;
    Cloud *cloud;
    Executor *local; /* checks templates and variables, and settles their providers */
    bool serving;    /* workers can reach this process */
} NomadSetup;

Executor *nomad_executor_new(const char *home, NomadSetup setup);
WorkerApi *nomad_executor_worker_api(Executor *executor);
