/* Threads for blocking work, behind a bounded first-in, first-out queue. */
#pragma once

typedef struct Pool Pool;

/* Threads start as work needs them, up to `max_threads`. */
Pool *pool_new(int max_threads);
/* Blocks while the queue is full. */
void pool_submit(Pool *pool, void (*run)(void *data), void *data);
/* Runs what is queued, then ends the threads. */
void pool_free(Pool *pool);
