#include "workers/sandbox/port_relay.h"

#include "support/bounds.h"
#include "support/files.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 256, /* of one job, to all its ports */
    RETRY_MICROSECONDS = 10000
};

static atomic_int connections;

typedef struct {
    int from;
    int to;
} Direction;

static bool start_thread(void *(*run)(void *fd), int fd)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, run, GINT_TO_POINTER(fd)) == 0 &&
           pthread_detach(thread) == 0;
}

static void *copy(void *data)
{
    const Direction *direction = data;
    setsockopt(direction->to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    char block[KIB(64)];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(direction->from, block, sizeof block))) > 0 &&
           files_write_all(direction->to, block, (size_t)count))
        continue;
    /* After a clean end, the other direction may go on. */
    shutdown(direction->to, count == 0 ? SHUT_WR : SHUT_RDWR);
    return NULL;
}

static void *relay(void *fd)
{
    g_auto(Fd) inside = GPOINTER_TO_INT(fd);
    g_auto(Fd) outside = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr address;
    socklen_t size = sizeof address;
    Direction back = {outside, inside};
    pthread_t thread;
    if (outside >= 0 && getsockname(inside, &address, &size) == 0 &&
        connect(outside, &address, size) == 0 && pthread_create(&thread, NULL, copy, &back) == 0) {
        copy(&(Direction){inside, outside});
        pthread_join(thread, NULL);
    }
    connections--;
    return NULL;
}

static void *accept_connections(void *listener)
{
    for (;;) {
        int fd = accept4(GPOINTER_TO_INT(listener), NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0) {
            g_usleep(RETRY_MICROSECONDS);
        } else if (++connections > MAX_CONNECTIONS || !start_thread(relay, fd)) {
            connections--;
            close(fd);
        }
    }
    return NULL;
}

bool port_relay_start(int listener)
{
    return start_thread(accept_connections, listener);
}
