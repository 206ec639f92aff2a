#include "home/replica/log_guard.h"

#include "home/replica/litestream.h"
#include "store/sqlite/log_pin.h"
#include "support/bounds.h"

#include <sys/stat.h>

#define LONG_LOG_BYTES MIB(128)

struct LogGuard {
    Store *pin;
    char *database;
    char *socket;
};

LogGuard *log_guard_new(const char *database, const char *socket, GError **error)
{
    g_autoptr(Store) pin = store_open_as_it_is(database, NULL, error);
    if (pin)
        log_pin_set(pin);
    if (!pin || !store_check(pin, error))
        return NULL;
    LogGuard guard = {g_steal_pointer(&pin), g_strdup(database), g_strdup(socket)};
    return g_memdup2(&guard, sizeof guard);
}

void log_guard_free(LogGuard *guard)
{
    litestream_read_log(guard->socket, guard->database, -1);
    store_close(guard->pin);
    g_free(guard->database);
    g_free(guard->socket);
    g_free(guard);
}

static bool log_is_long(const LogGuard *guard)
{
    g_autofree char *path = g_strconcat(guard->database, "-wal", NULL);
    struct stat info;
    return stat(path, &info) == 0 && (size_t)info.st_size > LONG_LOG_BYTES;
}

void log_guard_yield(LogGuard *guard, int cancel_fd)
{
    bool is_running = litestream_is_running(guard->socket);
    /* Most of the reading is done before any writer has to wait for it. */
    if (is_running ? !litestream_read_log(guard->socket, guard->database, cancel_fd)
                   : !log_is_long(guard))
        return;
    log_pin_pause_writers(guard->pin);
    /* A Litestream that starts on a log that has been cut takes a whole new snapshot. */
    if (is_running ? litestream_read_log(guard->socket, guard->database, cancel_fd)
                   : !litestream_is_running(guard->socket)) {
        log_pin_lift(guard->pin);
        if (is_running)
            litestream_read_log(guard->socket, guard->database, cancel_fd);
        if (log_is_long(guard))
            log_pin_cut_log(guard->pin);
    }
    log_pin_resume(guard->pin);
}
