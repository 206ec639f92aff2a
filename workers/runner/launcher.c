#include "workers/runner/launcher.h"

#include "support/files.h"
#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Fd control;
    Fd log;
    Fd environment;
} Descriptors;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(Descriptors))];
} ControlMessage;

struct Launcher {
    char **env;
    pid_t pid;
    Fd socket;
};

Launcher *launcher_new(char **env)
{
    Launcher *launcher = g_new(Launcher, 1);
    *launcher = (Launcher){env, -1, -1};
    return launcher;
}

static void dismiss(Launcher *launcher)
{
    fd_close(&launcher->socket);
    if (launcher->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(launcher->pid, NULL, 0));
    launcher->pid = -1;
}

void launcher_free(Launcher *launcher)
{
    dismiss(launcher);
    g_strfreev(launcher->env);
    g_free(launcher);
}

static bool restart(Launcher *launcher, GError **error)
{
    dismiss(launcher);
    int ends[2];
    g_auto(Fd) nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "start", "the job's runner");
    launcher->socket = ends[0];
    g_auto(Fd) theirs = ends[1];
    const char *argv[] = {"sf-runner", LAUNCHER_COMMAND, NULL};
    launcher->pid = process_spawn(&(Command){"/proc/self/exe", argv, launcher->env, "/"}, nowhere,
                                  theirs, error);
    return launcher->pid > 0;
}

static bool send_request(const Launcher *launcher, const char *directory, Descriptors descriptors)
{
    ControlMessage control = {.header = {.cmsg_len = CMSG_LEN(sizeof descriptors),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS}};
    *(Descriptors *)CMSG_DATA(&control.header) = descriptors;
    struct iovec text = {(char *)directory, strlen(directory)};
    struct msghdr message = {.msg_iov = &text,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    return TEMP_FAILURE_RETRY(sendmsg(launcher->socket, &message, MSG_NOSIGNAL)) > 0;
}

bool launcher_start(Launcher *launcher, const char *directory, char **env, int control, int log,
                    GError **error)
{
    g_auto(Fd) environment = memfd_create("environment", MFD_CLOEXEC);
    bool written = environment >= 0;
    for (char **entry = env; written && *entry; entry++)
        written = files_write_all(environment, *entry, strlen(*entry) + 1);
    if (!written || lseek(environment, 0, SEEK_SET) != 0)
        return fail_errno(error, "pass on", "the job's environment");
    Descriptors descriptors = {control, log, environment};
    return send_request(launcher, directory, descriptors) ||
           (restart(launcher, error) && (send_request(launcher, directory, descriptors) ||
                                         fail_errno(error, "start", "the job's runner")));
}

/* Returns false once the launcher's owner has closed the socket. */
static bool receive_request(char directory[PATH_MAX], Descriptors *descriptors)
{
    ControlMessage control = {0};
    struct iovec text = {directory, PATH_MAX - 1};
    struct msghdr message = {.msg_iov = &text,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(PROCESS_PASSED_FD, &message, MSG_CMSG_CLOEXEC));
    if (length <= 0 || control.header.cmsg_len != CMSG_LEN(sizeof *descriptors))
        return false;
    directory[length] = '\0';
    *descriptors = *(Descriptors *)CMSG_DATA(&control.header);
    return true;
}

static void close_all(Descriptors *descriptors)
{
    fd_close(&descriptors->control);
    fd_close(&descriptors->log);
    fd_close(&descriptors->environment);
}

static bool become_runner(Descriptors *descriptors)
{
    (void)signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "sf-runner");
    g_autoptr(GBytes) entries = files_read_fd(descriptors->environment, "", G_MAXSIZE, NULL);
    if (!entries || setsid() < 0 || dup2(descriptors->log, STDOUT_FILENO) < 0 ||
        dup2(descriptors->log, STDERR_FILENO) < 0 ||
        dup2(descriptors->control, PROCESS_PASSED_FD) < 0)
        return false;
    close_all(descriptors);
    clearenv();
    gsize size = 0;
    const char *text = g_bytes_get_data(entries, &size);
    for (gsize at = 0; at < size; at += strlen(text + at) + 1) {
        g_auto(GStrv) halves = g_strsplit(text + at, "=", 2);
        setenv(halves[0], halves[1], 1);
    }
    return true;
}

int launcher_main(int (*run)(const char *directory))
{
    (void)signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_NAME, "sf-launcher");
    char directory[PATH_MAX];
    for (Descriptors descriptors; receive_request(directory, &descriptors);
         close_all(&descriptors)) {
        pid_t child = fork();
        if (child == 0)
            return become_runner(&descriptors) ? run(directory) : 1;
        if (child < 0)
            dprintf(descriptors.log, "cannot fork: %s\n", g_strerror(errno));
    }
    return 0;
}
