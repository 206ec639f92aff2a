/* Gets a worker started for each attempt, however long that takes. The cluster registers and
   dispatches the job, watches it until a worker calls, and dispatches again if none ever can. A job
   runs only once because the first worker to call claims the attempt. Thread-safe. */
#pragma once

#include "support/event_loop.h"
#include "workers/executors/nomad/settings.h"

typedef struct Cluster Cluster;

/* Borrows `loop` and `settings`. */
Cluster *cluster_new(EventLoop *loop, const NomadSettings *settings, int stop_grace);
/* Call this only after the loop has stopped. */
void cluster_free(Cluster *cluster);

/* Dispatches a job for the attempt. Set `inherited` if an earlier process may have done so; Nomad
   then returns the same job, since the attempt's id is the idempotency token. */
void cluster_place(Cluster *cluster, const char *attempt_id, const json_t *ticket, bool inherited);
/* Stops polling Nomad for the attempt, because its worker has called or the attempt has ended. */
void cluster_stop_watching(Cluster *cluster, const char *attempt_id);
/* Drops the attempt. `purge` also purges its Nomad job; pass false if a worker may hold a state. */
void cluster_forget(Cluster *cluster, const char *attempt_id, bool purge);

/* Returns the reason why no worker has called yet, or NULL if none is known. */
char *cluster_obstacle(Cluster *cluster, const char *attempt_id);
/* Makes the Nomad calls that are due. Call this on the loop's thread. */
void cluster_advance(Cluster *cluster);
