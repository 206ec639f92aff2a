/* The parameterized job: that of deploy/nomad, with the settings put in. */
#pragma once

#include "workers/executors/nomad/settings.h"

#define WORKER_TASK "worker"

/* The body that registers it. */
json_t *job_spec_new(const NomadSettings *settings, int stop_grace);
/* Whether to register it over the job that Nomad has. One that the operator wrote stays. */
bool job_spec_supersedes(const json_t *spec, const json_t *registered);
