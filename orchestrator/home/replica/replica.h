/* The thread that looks after a home's continuous copy. It keeps the home's files in the database,
   and asks Litestream whether the copy is up to date. A job that may change resources waits for
   that answer, so the copy knows of every job that has ever started. */
#pragma once

#include "home/config/config.h"
#include "home/replica/log_guard.h"

typedef struct Replica Replica;
typedef struct Store Store;

/* Call it before the executors get any job. Takes ownership of `store`, and borrows the rest. */
Replica *replica_start(Store *store, LogGuard *guard, const char *home, const Config *config,
                       const GPtrArray *executors);
/* Call it once the engine has stopped. */
void replica_stop(Replica *replica);

/* For a change by hand, which no job stands for. Waits as a job would until the copy has all that
   is committed. Returns a warning if it does not have it, and otherwise NULL. */
char *replica_await(Replica *replica, int cancel_fd);

/* The copy is known to have everything older than this. Counts from the start, until it has any. */
int replica_lag_seconds(Replica *replica);
/* Why the home's files could not be stored the last time, or NULL. */
char *replica_files_problem(Replica *replica);
