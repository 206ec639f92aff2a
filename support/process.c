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
    KILL_POLL_MICROSECONDS = 2000,
    KILL_ROUNDS = 5000
};

pid_t process_spawn(const Command *command, int output_fd, int passed_fd, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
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

static bool read_output(int fd, int cancel_fd, int timeout_seconds, GString *output, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)timeout_seconds * G_USEC_PER_SEC;
    for (;;) {
        struct pollfd watched[] = {{fd, POLLIN, 0}, {cancel_fd, POLLIN, 0}};
        gint64 left = MAX(deadline - g_get_monotonic_time(), 0) / 1000;
        if (TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), (int)left)) <= 0)
            return fail(error, ERR_INTERNAL, "did not finish within %d seconds", timeout_seconds);
        if (watched[1].revents)
            return fail(error, ERR_INVALID, "was interrupted");
        char block[KIB(16)];
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
        if (count <= 0)
            return true;
        g_string_append_len(output, block, count);
        if (output->len > MAX_LOG_HEAD_BYTES)
            return fail(error, ERR_INTERNAL, "printed more than the limit of %zu MiB",
                        MAX_LOG_HEAD_BYTES / MIB(1));
    }
}

char *process_run(const Command *command, int timeout_seconds, int cancel_fd, int *status,
                  GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        fail_errno(error, "run", command->program);
        return NULL;
    }
    g_auto(Fd) reader = ends[0];
    pid_t pid = process_spawn(command, ends[1], -1, error);
    close(ends[1]);
    if (pid < 0)
        return NULL;
    g_autoptr(GString) output = g_string_new(NULL);
    bool finished = read_output(reader, cancel_fd, timeout_seconds, output, error);
    if (!finished)
        kill(-pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
    if (finished)
        return g_utf8_make_valid(output->str, (gssize)output->len);
    g_prefix_error(error, "%s ", command->argv[0]);
    return NULL;
}

bool process_cancelled(int cancel_fd)
{
    struct pollfd watched = {cancel_fd, POLLIN, 0};
    return poll(&watched, 1, 0) > 0;
}

/* Kills each process whose /proc/PID/`file` holds `size` bytes of `needle`; counts them. */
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
    /* Bounded, because a child that changed its user cannot be killed. */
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
