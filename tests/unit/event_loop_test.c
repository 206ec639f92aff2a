#include "support/event_loop.h"

#include <criterion/criterion.h>

enum {
    TIMERS = 50000
};

static int runs[TIMERS];

static void count_run(void *count)
{
    ++*(int *)count;
}

static void announce(void *queue)
{
    g_async_queue_push(queue, queue);
}

/* So many timers make it likely that one falls due while the loop works out how long to sleep. */
Test(event_loop, each_timer_runs_once)
{
    EventLoop *loop = event_loop_new();
    g_autoptr(GAsyncQueue) ended = g_async_queue_new();
    for (int i = 0; i < TIMERS; i++)
        event_loop_post(loop, i % 1000, count_run, &runs[i]);
    event_loop_post(loop, 1000, announce, ended);
    g_async_queue_pop(ended);
    event_loop_stop(loop);
    event_loop_free(loop);
    for (int i = 0; i < TIMERS; i++)
        cr_assert_eq(runs[i], 1, "timer %d ran %d times", i, runs[i]);
}
