/* Runs jobs on a Nomad cluster. Nomad only starts `stackfan worker` on a node. Everything else
   passes directly between that worker and the server, through worker_api.h. */
#pragma once

#include "workers/executors/nomad/worker_api.h"

/* Finds the nomad executor in the list, and returns the API that its workers call. */
WorkerApi *nomad_worker_api(const GPtrArray *executors);
