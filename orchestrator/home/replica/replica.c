#include "home/replica/replica.h"

#include "home/replica/carried_files.h"
#include "home/replica/litestream.h"
#include "store/home_files.h"
#include "support/clock.h"
#include "support/home_files.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/process.h"
#include "workers/job_hold.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

enum {
    ROUND_SECONDS = 5,
    RETRY_SECONDS = 1,
    /* Litestream contacts the storage only when it has something to copy. */
    IDLE_WRITE_SECONDS = 60
};

struct Replica {
    Store *store;
    LogGuard *guard;
    const char *home;
    const Config *config;
    char *database;
    JobHold *hold; /* NULL if jobs do not wait */
    Fd waking;
    Fd stopping;
    pthread_t thread;
    gint64 next_save; /* monotonic, as all these times are */
    gint64 next_idle_write;
    gint64 data_version;

    GMutex lock; /* guards what follows */
    gint64 confirmed;
    char *problem; /* why the last confirmation failed; NULL if it did not */
    char *files_problem;
};

static void wake(void *data)
{
    eventfd_write(((Replica *)data)->waking, 1);
}

static void save_files(Replica *replica)
{
    Store *store = replica->store;
    store_forget_failure(store);
    gint64 version = home_files_data_version(store);
    bool always =
        version != replica->data_version || g_get_monotonic_time() >= replica->next_idle_write;
    /* A rotation can change key_file, and no key may be copied. */
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_load(replica->home, &error);
    if (config)
        config->replica.holds_jobs = replica->hold != NULL;
    if (config && carried_files_save(store, replica->home, config, always, &error) && always) {
        replica->data_version = version;
        replica->next_idle_write = deadline_in(IDLE_WRITE_SECONDS);
    }
    replica->next_save = deadline_in(ROUND_SECONDS);
    LOCK_BLOCK(&replica->lock);
    string_replace(&replica->files_problem, error ? error->message : NULL);
}

/* Waits until the copy has all that is committed by now, and notes the result. */
static bool catch_up(Replica *replica, int cancel_fd, GError **error)
{
    gint64 start = g_get_monotonic_time();
    bool done =
        litestream_sync(replica->config->replica.socket, replica->database, cancel_fd, error);
    LOCK_BLOCK(&replica->lock);
    if (done)
        replica->confirmed = MAX(replica->confirmed, start);
    if (done || !process_cancelled(cancel_fd))
        string_replace(&replica->problem, done ? NULL : (*error)->message);
    return done;
}

static bool confirm(Replica *replica)
{
    guint64 mark = replica->hold ? job_hold_mark(replica->hold) : 0;
    g_autoptr(GError) error = NULL;
    if (!catch_up(replica, replica->stopping, &error)) {
        g_prefix_error(&error, "No job starts until the continuous copy knows of it. ");
        if (replica->hold)
            job_hold_refuse(replica->hold, error->message);
        return false;
    }
    if (replica->hold)
        job_hold_release(replica->hold, mark);
    return true;
}

static void *run(void *data)
{
    Replica *replica = data;
    while (!process_cancelled(replica->stopping)) {
        eventfd_t wakes = 0;
        eventfd_read(replica->waking, &wakes);
        if (g_get_monotonic_time() >= replica->next_save) {
            save_files(replica);
            log_guard_yield(replica->guard, replica->stopping);
        }
        int pause = confirm(replica) ? ROUND_SECONDS : RETRY_SECONDS;
        struct pollfd watched[] = {{replica->stopping, POLLIN, 0}, {replica->waking, POLLIN, 0}};
        poll(watched, G_N_ELEMENTS(watched), pause * 1000);
    }
    return NULL;
}

Replica *replica_start(Store *store, LogGuard *guard, const char *home, const Config *config,
                       const GPtrArray *executors)
{
    Replica *replica = g_new(Replica, 1);
    *replica = (Replica){store,
                         guard,
                         home,
                         config,
                         path_join(home, DATABASE_FILE),
                         .waking = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                         .stopping = eventfd(0, EFD_CLOEXEC),
                         .confirmed = g_get_monotonic_time()};
    g_mutex_init(&replica->lock);
    if (config->replica.holds_jobs)
        replica->hold = job_hold_new(executors, wake, replica);
    /* A short command may end before the thread has done anything. */
    save_files(replica);
    if (replica->waking < 0 || replica->stopping < 0 ||
        pthread_create(&replica->thread, NULL, run, replica) != 0)
        g_error("cannot start the replica's thread");
    return replica;
}

void replica_stop(Replica *replica)
{
    eventfd_write(replica->stopping, 1);
    pthread_join(replica->thread, NULL);
    save_files(replica);
    g_clear_pointer(&replica->hold, job_hold_free);
    store_close(replica->store);
    fd_close(&replica->waking);
    fd_close(&replica->stopping);
    g_mutex_clear(&replica->lock);
    g_free(replica->database);
    g_free(replica->problem);
    g_free(replica->files_problem);
    g_free(replica);
}

char *replica_await(Replica *replica, int cancel_fd)
{
    if (!replica->hold)
        return NULL;
    /* During an outage, each request would otherwise wait out the storage's timeout. */
    g_mutex_lock(&replica->lock);
    g_autofree char *known = g_strdup(replica->problem);
    g_mutex_unlock(&replica->lock);
    g_autoptr(GError) error = NULL;
    if (!known && catch_up(replica, cancel_fd, &error))
        return NULL;
    return g_strconcat("The continuous copy does not have this change yet, so a restore from it "
                       "would lack it. ",
                       known ? known : error->message, NULL);
}

int replica_lag_seconds(Replica *replica)
{
    LOCK_BLOCK(&replica->lock);
    return (int)((g_get_monotonic_time() - replica->confirmed) / G_USEC_PER_SEC);
}

char *replica_files_problem(Replica *replica)
{
    LOCK_BLOCK(&replica->lock);
    return g_strdup(replica->files_problem);
}
