#include "modules/size_watch.h"

#include "support/bounds.h"
#include "support/files.h"

#include <fts.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

enum {
    PAUSE_MILLISECONDS = 200
};

struct SizeWatch {
    const char *directory;
    guint64 limit;
    int cancel_fd;
    Fd over;
    int exceeded; /* atomic */
    GThread *thread;
};

static bool is_too_large(const SizeWatch *watch)
{
    char *const roots[] = {(char *)watch->directory, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    guint64 size = 0;
    /* An empty file counts too, since it takes an inode. */
    for (const FTSENT *entry = NULL; tree && size <= watch->limit && (entry = fts_read(tree));)
        size += MAX(entry->fts_info == FTS_F ? (guint64)entry->fts_statp->st_size : 0, KIB(4));
    if (tree)
        fts_close(tree);
    return size > watch->limit;
}

static void *keep_watch(void *data)
{
    SizeWatch *watch = data;
    struct pollfd ends[] = {{watch->over, POLLIN, 0}, {watch->cancel_fd, POLLIN | POLLRDHUP, 0}};
    while (poll(ends, G_N_ELEMENTS(ends), PAUSE_MILLISECONDS) <= 0)
        if (is_too_large(watch)) {
            g_atomic_int_set(&watch->exceeded, true);
            break;
        }
    eventfd_write(watch->over, 1);
    return NULL;
}

SizeWatch *size_watch_start(const char *directory, guint64 limit, int cancel_fd)
{
    SizeWatch *watch = g_new(SizeWatch, 1);
    *watch = (SizeWatch){directory, limit, cancel_fd, .over = eventfd(0, EFD_CLOEXEC)};
    watch->thread = g_thread_new("size-watch", keep_watch, watch);
    return watch;
}

int size_watch_fd(const SizeWatch *watch)
{
    return watch->over;
}

bool size_watch_exceeded(const SizeWatch *watch)
{
    return g_atomic_int_get(&watch->exceeded) || is_too_large(watch);
}

void size_watch_free(SizeWatch *watch)
{
    eventfd_write(watch->over, 1);
    g_thread_join(watch->thread);
    fd_close(&watch->over);
    g_free(watch);
}
