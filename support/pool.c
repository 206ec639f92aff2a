#include "support/pool.h"

#include "support/bounds.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* Each slot can have a job and the previous job's clean-up queued. */
enum {
    QUEUE_SIZE = 2 * MAX_WORKERS
};

typedef struct {
    void (*run)(void *data);
    void *data;
} Work;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    Work queue[QUEUE_SIZE];
    int head;
    int queued;
    pthread_t *threads;
    int thread_count;
    int max_threads;
    int idle;
    bool closing;
};

Pool *pool_new(int max_threads)
{
    Pool *pool = g_new0(Pool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_room, NULL);
    pool->threads = g_new(pthread_t, max_threads);
    pool->max_threads = max_threads;
    return pool;
}

static bool take_work(Pool *pool, Work *work)
{
    pthread_mutex_lock(&pool->lock);
    pool->idle++;
    while (pool->queued == 0 && !pool->closing)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    pool->idle--;
    bool found = pool->queued > 0;
    if (found) {
        *work = pool->queue[pool->head];
        pool->head = (pool->head + 1) % QUEUE_SIZE;
        pool->queued--;
        pthread_cond_signal(&pool->has_room);
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

static void *work_loop(void *pool)
{
    Work work;
    while (take_work(pool, &work))
        work.run(work.data);
    return NULL;
}

void pool_submit(Pool *pool, void (*run)(void *data), void *data)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->queued == QUEUE_SIZE)
        pthread_cond_wait(&pool->has_room, &pool->lock);
    pool->queue[(pool->head + pool->queued++) % QUEUE_SIZE] = (Work){run, data};
    /* If the system refuses another thread, those that exist take the work in turn. */
    if (pool->queued > pool->idle && pool->thread_count < pool->max_threads &&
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
