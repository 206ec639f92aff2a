#include "support/process.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_POLL_MILLISECONDS = 100,
    KILL_POLL_MICROSECONDS = 2000,
    KILL_ROUNDS = 5000
};

static pid_t spawn(const Command *command, int output_fd, int error_fd, int passed_fd,
                   GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, error_fd, STDERR_FILENO);
    if (passed_fd >= 0)
        posix_spawn_file_actions_adddup2(&actions, passed_fd, PROCESS_PASSED_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, PROCESS_PASSED_FD + (passed_fd >= 0));
    posix_spawn_file_actions_addchdir_np(&actions, command->directory);

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t pid = -1;
    int code = posix_spawn(&pid, command->program, &actions, &attributes,
                           (char *const *)command->argv, command->env);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (code == 0)
        return pid;
    errno = code;
    fail_errno(error, "run", command->program);
    return -1;
}

pid_t process_spawn(const Command *command, int output_fd, int passed_fd, GError **error)
{
    return spawn(command, output_fd, output_fd, passed_fd, error);
}

/* A child whose output is being read. */
typedef struct {
    pid_t pid;
    Fd streams[2];
    GString *texts[2];
} Child;

static void child_clear(Child *child)
{
    for (int i = 0; i < 2; i++) {
        fd_close(&child->streams[i]);
        g_string_free(child->texts[i], TRUE);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Child, child_clear)

static void read_stream(Child *child, int index)
{
    char block[KIB(16)];
    ssize_t count = TEMP_FAILURE_RETRY(read(child->streams[index], block, sizeof block));
    if (count > 0)
        g_string_append_len(child->texts[index], block, count);
    else
        fd_close(&child->streams[index]);
}

static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* Waits for the exit, not for EOF: a child may close its output early, or leave it to a daemon. */
static bool read_to_exit(Child *child, ProcessLimits limits, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)limits.seconds * G_USEC_PER_SEC;
    while (g_get_monotonic_time() < deadline) {
        struct pollfd watched[] = {{child->streams[0], POLLIN, 0},
                                   {child->streams[1], POLLIN, 0},
                                   {limits.cancel_fd, POLLIN, 0}};
        bool exited = has_exited(child->pid);
        int pause = child->streams[0] < 0 ? 1 : EXIT_POLL_MILLISECONDS;
        if (poll(watched, G_N_ELEMENTS(watched), exited ? 0 : pause) == 0 && exited)
            return true;
        if (watched[2].revents)
            return fail(error, ERR_INVALID, "was interrupted");
        for (int i = 0; i < 2; i++)
            if (watched[i].revents)
                read_stream(child, i);
        if (child->texts[0]->len > limits.bytes || child->texts[1]->len > limits.bytes)
            return fail(error, ERR_INTERNAL, "printed more than the limit of %zu MiB",
                        limits.bytes / MIB(1));
    }
    return fail(error, ERR_INTERNAL, "did not finish within %d seconds", limits.seconds);
}

char *process_run(const Command *command, ProcessLimits limits, int *status, char **errors,
                  GError **error)
{
    int output[2] = {-1, -1};
    int other[2] = {-1, -1};
    bool piped = (pipe2(output, O_CLOEXEC) == 0 && (!errors || pipe2(other, O_CLOEXEC) == 0)) ||
                 fail_errno(error, "run", command->program);
    g_auto(Child) child = {
        piped ? spawn(command, output[1], errors ? other[1] : output[1], -1, error) : -1,
        {output[0], other[0]},
        {g_string_new(NULL), g_string_new(NULL)}};
    fd_close(&output[1]);
    fd_close(&other[1]);
    if (child.pid < 0)
        return NULL;
    bool finished = read_to_exit(&child, limits, error);
    if (!finished)
        kill(-child.pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child.pid, status, 0));
    if (!finished) {
        g_prefix_error(error, "%s ", command->argv[0]);
        return NULL;
    }
    if (errors)
        *errors = g_utf8_make_valid(child.texts[1]->str, (gssize)child.texts[1]->len);
    return g_utf8_make_valid(child.texts[0]->str, (gssize)child.texts[0]->len);
}

bool process_cancelled(int cancel_fd)
{
    struct pollfd watched = {cancel_fd, POLLIN, 0};
    return poll(&watched, 1, 0) > 0;
}

/* Kills and counts the processes whose /proc/PID/`file` holds the `size` bytes of `needle`. */
static int kill_matching(const char *file, const char *needle, size_t size)
{
    int killed = 0;
    g_autoptr(GPtrArray) names = files_list("/proc", NULL);
    for (guint i = 0; names && i < names->len; i++) {
        gint64 pid = 0;
        if (!g_ascii_string_to_signed(names->pdata[i], 10, 2, G_MAXINT, &pid, NULL))
            continue;
        g_autofree char *path = path_join("/proc", names->pdata[i], file);
        g_autofree char *content = NULL;
        gsize length = 0;
        if (g_file_get_contents(path, &content, &length, NULL) &&
            memmem(content, length, needle, size))
            killed += kill((pid_t)pid, SIGKILL) == 0;
    }
    return killed;
}

void process_kill_children(void)
{
    g_autofree char *parent_line = g_strdup_printf("\nPPid:\t%d\n", getpid());
    /* The loop is bounded, because a child that changed its user cannot be killed. */
    for (int round = 0; round < KILL_ROUNDS; round++) {
        pid_t reaped = 0;
        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        if (reaped < 0)
            return;
        kill_matching("status", parent_line, strlen(parent_line));
        g_usleep(KILL_POLL_MICROSECONDS);
    }
}

void process_kill_marked(const char *entry)
{
    for (int round = 0; round < KILL_ROUNDS; round++) {
        if (kill_matching("environ", entry, strlen(entry) + 1) == 0)
            return;
        g_usleep(KILL_POLL_MICROSECONDS);
    }
}
