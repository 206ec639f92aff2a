#include "api/closing.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

static Fd called_off = -1;
static gint writers; /* atomic */

static void create_event(void)
{
    called_off = eventfd(0, EFD_CLOEXEC);
}

static int event_fd(void)
{
    static pthread_once_t created = PTHREAD_ONCE_INIT;
    pthread_once(&created, create_event);
    return called_off;
}

static bool add(int epoll, int fd)
{
    return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

/* With no descriptor to spare, only the client can cancel. */
Watch closing_watch(int client_fd, bool writes)
{
    g_atomic_int_add(&writers, writes);
    Fd either = epoll_create1(EPOLL_CLOEXEC);
    bool joined = either >= 0 && add(either, client_fd) && add(either, event_fd());
    return (Watch){joined ? either : client_fd, either, writes};
}

void closing_unwatch(Watch *watch)
{
    fd_close(&watch->own);
    g_atomic_int_add(&writers, -(int)watch->writes);
}

bool closing_has_writers(void)
{
    return g_atomic_int_get(&writers) > 0;
}

void closing_call_off(void)
{
    eventfd_write(event_fd(), 1);
}
