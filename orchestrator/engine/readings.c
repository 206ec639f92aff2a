#include "engine/readings.h"

#include "support/files.h"
#include "support/lock.h"
#include "support/pool.h"

#include <poll.h>
#include <sys/eventfd.h>

enum {
    TRIES = 3, /* a file may be only half saved */
    PAUSE_MILLISECONDS = 1000,
    FAILURE_STANDS_MICROSECONDS = 30 * G_USEC_PER_SEC
};

struct Readings {
    const EngineSettings *settings;
    void (*ended)(void *data);
    void *data;
    Pool *pool;
    Fd closing;
    char *shown_problem;

    GMutex lock; /* guards what follows */
    bool is_reading;
    char *problem;
    gint64 end_time; /* monotonic */
    bool is_news;    /* it has ended since the last look */
};

Readings *readings_new(const EngineSettings *settings, void (*ended)(void *data), void *data)
{
    Readings *readings = g_new(Readings, 1);
    *readings = (Readings){settings, ended, data, pool_new(1, POOL_NO_LIMIT),
                           .closing = eventfd(0, EFD_CLOEXEC)};
    g_mutex_init(&readings->lock);
    return readings;
}

void readings_free(Readings *readings)
{
    eventfd_write(readings->closing, 1);
    pool_free(readings->pool);
    fd_close(&readings->closing);
    g_mutex_clear(&readings->lock);
    g_free(readings->problem);
    g_free(readings->shown_problem);
    g_free(readings);
}

Org *readings_last(Readings *readings, Store *store, Moment *now)
{
    g_mutex_lock(&readings->lock);
    bool has_failed = readings->problem &&
                      g_get_monotonic_time() - readings->end_time < FAILURE_STANDS_MICROSECONDS;
    /* A reading counts as fresh when it arrives, even if it took longer than max_age. Otherwise no
     * work would ever start. */
    bool is_new = readings->is_news && !readings->problem;
    readings->is_news = false;
    string_replace(&readings->shown_problem, readings->problem);
    g_mutex_unlock(&readings->lock);
    bool is_fresh = false;
    Org *org = readings->settings->last_reading(readings->settings->home, store, &is_fresh);
    now->directory = org && (is_fresh || is_new) ? DIRECTORY_FRESH
                     : org && has_failed         ? DIRECTORY_UNREADABLE
                                                 : DIRECTORY_STALE;
    now->directory_problem = readings->shown_problem;
    return org;
}

static void read_directory(void *data)
{
    Readings *readings = data;
    const EngineSettings *settings = readings->settings;
    g_autoptr(GError) error = NULL;
    struct pollfd closing = {readings->closing, POLLIN, 0};
    for (int tries = 1; !settings->read_directory(settings->home, readings->closing, &error) &&
                        tries < TRIES && poll(&closing, 1, PAUSE_MILLISECONDS) == 0;
         tries++)
        g_clear_error(&error);
    g_mutex_lock(&readings->lock);
    string_replace(&readings->problem, error ? error->message : NULL);
    readings->end_time = g_get_monotonic_time();
    readings->is_news = true;
    readings->is_reading = false;
    g_mutex_unlock(&readings->lock);
    readings->ended(readings->data);
}

void readings_ask(Readings *readings)
{
    LOCK_BLOCK(&readings->lock);
    if (!readings->is_reading && !readings->is_news)
        pool_submit(readings->pool, read_directory, readings);
    readings->is_reading |= !readings->is_news;
}
