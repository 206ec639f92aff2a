/* Uploads a job's result to the server. */
#pragma once

#include "workers/executors/nomad/worker/claim.h"
#include "workers/executors/nomad/worker/link.h"
#include "workers/job.h"

/* Settles the claim once the server has stored the result, or has refused it for good. A refused
   state is first saved in the node's salvage/, and the error names that file. */
bool delivery_make(const Claim *claim, const JobResult *result, RetryLimit retry_limit,
                   GError **error);
