/* Threads for blocking work, behind a first-in, first-out queue. */
#pragma once

#include <limits.h>

typedef struct Pool Pool;

/* A `max_queued` for a caller that must never block, and that bounds its own work. */
#define POOL_NO_LIMIT INT_MAX

/* Threads start as work needs them, up to `max_threads`. */
Pool *pool_new(int max_threads, int max_queued);
/* Blocks while the queue is full. */
void pool_submit(Pool *pool, void (*run)(void *data), void *data);
/* Runs what is queued, then ends the threads. */
void pool_free(Pool *pool);
