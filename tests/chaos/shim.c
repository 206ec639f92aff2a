/* Preloaded into Stackfan, to fail one write to its database and to move its wall clock. The file
   that CHAOS_SHIM names steers it, and is shared by all processes; shim.js is the other side. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    _Atomic int64_t clock_offset; /* seconds */
    _Atomic int64_t error_number; /* 0 to be killed instead, at the sync of any file too */
    _Atomic int64_t countdown;    /* the write that takes this from 1 to 0 fails */
    _Atomic int64_t failures;
} Controls;

static Controls idle;
static Controls *controls = &idle;

__attribute__((constructor)) static void map_controls(void)
{
    const char *path = getenv("CHAOS_SHIM");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    controls = mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (controls == MAP_FAILED)
        abort();
    close(fd);
}

static bool is_database(int fd)
{
    char link[64];
    char path[PATH_MAX] = "";
    if (snprintf(link, sizeof link, "/proc/self/fd/%d", fd) < 0 ||
        readlink(link, path, sizeof path - 1) < 0)
        return false;
    const char *name = strrchr(path, '/');
    return name && (strcmp(name, "/stackfan.db") == 0 || strcmp(name, "/stackfan.db-wal") == 0);
}

static bool must_fail(int fd)
{
    bool kills = controls->error_number == 0;
    if (controls->countdown <= 0 || !(kills || is_database(fd)) || controls->countdown-- != 1)
        return false;
    controls->failures++;
    if (kills)
        kill(getpid(), SIGKILL);
    errno = (int)controls->error_number;
    return true;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return must_fail(fd) ? -1 : syscall(SYS_pwrite64, fd, buf, n, offset);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    return pwrite(fd, buf, n, offset);
}

int fsync(int fd)
{
    return must_fail(fd) ? -1 : (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return must_fail(fildes) ? -1 : (int)syscall(SYS_fdatasync, fildes);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && (clock_id == CLOCK_REALTIME || clock_id == CLOCK_REALTIME_COARSE))
        tp->tv_sec += controls->clock_offset;
    return result;
}

int gettimeofday(struct timeval *restrict tv, void *restrict tz)
{
    int result = (int)syscall(SYS_gettimeofday, tv, tz);
    if (result == 0)
        tv->tv_sec += controls->clock_offset;
    return result;
}

time_t time(time_t *timer)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    if (timer)
        *timer = now.tv_sec;
    return now.tv_sec;
}
