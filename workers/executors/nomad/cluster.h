/* Gets a worker started for each attempt, however long that takes: it registers the job,
   dispatches it, watches it until a worker calls, and dispatches again if none ever can.

   Nothing here keeps a job from running twice; an attempt's first caller does. Thread-safe. */
#pragma once

#include "support/event_loop.h"
#include "workers/executors/nomad/settings.h"

typedef struct Cluster Cluster;

/* Borrows both. */
Cluster *cluster_new(EventLoop *loop, const NomadSettings *settings, int stop_grace);
/* After the loop has stopped. */
void cluster_free(Cluster *cluster);

/* `inherited` if an earlier process may have done so too. Nomad then returns the same job, since
   the attempt's id is the idempotency token. */
void cluster_place(Cluster *cluster, const char *attempt_id, const json_t *ticket, bool inherited);
/* Its worker has called. */
void cluster_stop_watching(Cluster *cluster, const char *attempt_id);
/* Purges its job from Nomad, unless a worker there may still hold a state. */
void cluster_forget(Cluster *cluster, const char *attempt_id, bool purge);

/* Why no worker has called yet, if that is known; else NULL. */
char *cluster_obstacle(Cluster *cluster, const char *attempt_id);
/* On the loop's thread: makes the calls that are due. */
void cluster_advance(Cluster *cluster);
