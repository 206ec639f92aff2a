#include "server/host.h"

#include "api/dispatch.h"
#include "api/wire.h"
#include "service/access/rights.h"
#include "support/files.h"
#include "support/lock.h"
#include "support/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 64
};

struct Host {
    char *path;
    Fd lock;
    Fd listener;
    Fd closing;
    Home *home;
    json_t *greeting;
    pthread_t acceptor;
    Pool *connections;

    GMutex mutex; /* guards what follows */
    GCond quiet;
    int writers; /* greeted clients that are, or may be, sending a request that writes */
    bool leaving;
};

/* Counts a client as a possible writer. Returns false if the host is closing. */
static bool admit_writer(Host *host)
{
    LOCK_BLOCK(&host->mutex);
    host->writers += !host->leaving;
    return !host->leaving;
}

static void dismiss_writer(Host *host)
{
    LOCK_BLOCK(&host->mutex);
    host->writers--;
    g_cond_signal(&host->quiet);
}

/* The host stays reachable while it waits, since a write can take minutes and a user may need to
   stop an operation meanwhile. */
static void wait_for_writers(Host *host)
{
    LOCK_BLOCK(&host->mutex);
    while (host->writers > 0)
        g_cond_wait(&host->quiet, &host->mutex);
    host->leaving = true;
}

typedef struct {
    Host *host;
    int fd;
} Connection;

static void serve_connection(void *data)
{
    g_autofree Connection *connection = data;
    Host *host = connection->host;
    g_auto(Fd) fd = connection->fd;
    if (!admit_writer(host))
        return;
    wire_set_timeout(fd, WIRE_TIMEOUT_SECONDS);
    g_autoptr(json_t) request = wire_send(fd, host->greeting) ? wire_receive(fd) : NULL;
    bool writes = request && api_method_writes(json_text(request, "method"));
    if (!writes)
        dismiss_writer(host);
    Origin origin = {.is_owner = true, .source = "socket", .cancel_fd = fd};
    g_autoptr(json_t) answer = request ? api_dispatch(host->home, request, &origin) : NULL;
    if (answer)
        wire_send(fd, answer);
    if (writes)
        dismiss_writer(host);
}

static void *accept_connections(void *data)
{
    Host *host = data;
    for (;;) {
        struct pollfd watched[] = {{host->listener, POLLIN, 0}, {host->closing, POLLIN, 0}};
        poll(watched, G_N_ELEMENTS(watched), -1);
        if (watched[1].revents)
            return NULL;
        int fd = watched[0].revents ? accept4(host->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
        if (fd >= 0)
            pool_submit(host->connections, serve_connection,
                        g_memdup2(&(Connection){host, fd}, sizeof(Connection)));
    }
}

/* Returns the locked descriptor, or -1 with no error if another process has the lock. */
static int take_lock(const char *home, GError **error)
{
    if (!files_exist(home, CONFIG_FILE)) {
        error_set(
            error, ERR_INVALID,
            "%s is not a Stackfan home yet; run 'stackfan init --org FILE', or choose another with "
            "--home or STACKFAN_HOME",
            home);
        return -1;
    }
    g_autofree char *path = path_join(home, LOCK_FILE);
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return g_steal_fd(&fd);
    if (errno != EWOULDBLOCK)
        fail_errno(error, "lock", path);
    return -1;
}

static json_t *greeting_for(const Home *home)
{
    g_autofree char *settings = tofu_settings_digest(&home->config->tofu);
    return json_pack("{si sb sb ss}", "protocol", WIRE_PROTOCOL, "engine", home->engine != NULL,
                     "server", home->mode == HOME_SERVER, "job_settings", settings);
}

Host *host_try_open(const char *home, HomeMode mode, GError **error)
{
    g_auto(Fd) lock = take_lock(home, error);
    g_autoptr(Home) opened = lock < 0 ? NULL : home_open(home, mode, rights_check, error);
    int listener = opened ? wire_listen(home, error) : -1;
    if (listener < 0)
        return NULL;
    Host *host = g_new(Host, 1);
    *host = (Host){.path = g_strdup(home),
                   .lock = g_steal_fd(&lock),
                   .listener = listener,
                   .closing = eventfd(0, EFD_CLOEXEC),
                   .home = g_steal_pointer(&opened),
                   .connections = pool_new(MAX_CONNECTIONS, POOL_NO_LIMIT)};
    host->greeting = greeting_for(host->home);
    g_mutex_init(&host->mutex);
    g_cond_init(&host->quiet);
    if (host->closing < 0 || pthread_create(&host->acceptor, NULL, accept_connections, host) != 0)
        g_error("cannot start the socket's thread");
    return host;
}

Home *host_home(const Host *host)
{
    return host->home;
}

bool host_has_engine(const Host *host)
{
    return host->home->engine != NULL;
}

void host_close(Host *host)
{
    wait_for_writers(host);
    wire_unlink(host->path);
    eventfd_write(host->closing, 1);
    pthread_join(host->acceptor, NULL);
    fd_close(&host->listener);
    pool_free(host->connections);
    home_close(host->home);
    json_decref(host->greeting);
    fd_close(&host->closing);
    fd_close(&host->lock);
    g_cond_clear(&host->quiet);
    g_mutex_clear(&host->mutex);
    g_free(host->path);
    g_free(host);
}
