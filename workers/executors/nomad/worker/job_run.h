/* A claim's job, on the same executor as runs it on a server. */
#pragma once

#include "workers/executors/nomad/worker/claim.h"
#include "workers/job.h"

/* Runs the job in the server's answer to the claim, which was asked for at the monotonic time
   `asked`. It stops the job early once `signal_fd` is readable. */
JobResult *job_run_start(const Claim *claim, const json_t *answer, gint64 asked, int signal_fd);

/* For a claim whose worker has died: interrupts the job if it still runs, since nobody holds its
   lease, and collects what it left. */
JobResult *job_run_recover(const Claim *claim);
