/* Runs a claim's job with the same tofu executor that a server uses. */
#pragma once

#include "workers/executors/nomad/worker/claim.h"
#include "workers/job.h"

/* Runs the job in `answer`, the server's reply to the claim request that was sent at the monotonic
   time `asked`. Stops the job early once `signal_fd` is readable. */
JobResult *job_run_start(const Claim *claim, const json_t *answer, gint64 asked, int signal_fd);

/* Recovers a claim whose worker has died. Interrupts the job if it is still running, since nobody
   holds its lease, and collects its result. */
JobResult *job_run_recover(const Claim *claim);
