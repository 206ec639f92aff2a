#include "support/pool.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    void (*run)(void *data);
    void *data;
} Work;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    GQueue queue; /* of Work */
    guint max_queued;
    pthread_t *threads;
    int thread_count;
    int max_threads;
    int idle;
    bool closing;
};

Pool *pool_new(int max_threads, int max_queued)
{
    Pool *pool = g_new0(Pool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_room, NULL);
    pool->threads = g_new(pthread_t, max_threads);
    pool->max_threads = max_threads;
    pool->max_queued = (guint)max_queued;
    return pool;
}

/* Waits for work. Returns NULL once the pool is closing and the queue is empty. */
static Work *take_work(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->idle++;
    while (pool->queue.length == 0 && !pool->closing)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    pool->idle--;
    Work *work = g_queue_pop_head(&pool->queue);
    pthread_cond_signal(&pool->has_room);
    pthread_mutex_unlock(&pool->lock);
    return work;
}

static void *work_loop(void *pool)
{
    for (Work *work = NULL; (work = take_work(pool)); g_free(work))
        work->run(work->data);
    return NULL;
}

void pool_submit(Pool *pool, void (*run)(void *data), void *data)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->queue.length == pool->max_queued)
        pthread_cond_wait(&pool->has_room, &pool->lock);
    g_queue_push_tail(&pool->queue, g_memdup2(&(Work){run, data}, sizeof(Work)));
    /* If the system refuses another thread, those that exist take the work in turn. */
    if ((int)pool->queue.length > pool->idle && pool->thread_count < pool->max_threads &&
        pthread_create(&pool->threads[pool->thread_count], NULL, work_loop, pool) == 0)
        pool->thread_count++;
    if (pool->thread_count == 0)
        g_error("cannot start a worker thread");
    pthread_cond_signal(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
}

void pool_free(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_room);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool->threads);
    g_free(pool);
}
