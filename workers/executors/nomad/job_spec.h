/* Builds the parameterized Nomad job from the one in deploy/nomad and the settings. */
#pragma once

#include "workers/executors/nomad/settings.h"

#define WORKER_TASK "worker"

/* Returns the body of the request that registers the job. */
json_t *job_spec_new(const NomadSettings *settings, int stop_grace);
/* Whether `spec` should replace the registered job. A job that the operator wrote is kept. */
bool job_spec_supersedes(const json_t *spec, const json_t *registered);
