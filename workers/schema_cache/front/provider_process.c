#include "workers/schema_cache/front/provider_process.h"

#include "support/bounds.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/list.h"
#include "workers/schema_cache/front/unix_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A link to a spare's handshake. Whoever removes it has adopted the process. */
#define SPARE_LINK "spare"

enum {
    START_SECONDS = 60,      /* as long as tofu waits */
    END_MILLISECONDS = 1500, /* tofu kills the front after 2000 */
};

static const char *const OUTPUT_NAMES[PROVIDER_OUTPUTS] = {"stdout", "stderr"};

struct ProviderProcess {
    char *directory;
    pid_t pid;
    Handshake handshake;
    Fd outputs[PROVIDER_OUTPUTS];
    Fd connection;       /* the one that proved it alive, until it is asked for */
    GString *first_line; /* collects stdout while the process starts */
};

static ProviderProcess *process_new(const char *parent, const char *name)
{
    ProviderProcess *process = g_new(ProviderProcess, 1);
    *process = (ProviderProcess){path_join(parent, name), .outputs = {-1, -1}, .connection = -1};
    return process;
}

static void process_free(ProviderProcess *process)
{
    for (int i = 0; i < PROVIDER_OUTPUTS; i++)
        fd_close(&process->outputs[i]);
    fd_close(&process->connection);
    g_free(process->handshake.socket);
    g_free(process->directory);
    g_free(process);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProviderProcess, process_free)

static bool open_outputs(ProviderProcess *process)
{
    for (int i = 0; i < PROVIDER_OUTPUTS; i++) {
        g_autofree char *path = path_join(process->directory, OUTPUT_NAMES[i]);
        process->outputs[i] = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (process->outputs[i] < 0)
            return false;
    }
    return true;
}

static ProviderProcess *adopt(const char *spares, const char *name)
{
    g_autoptr(ProviderProcess) process = process_new(spares, name);
    g_autofree char *link = path_join(process->directory, SPARE_LINK);
    g_autofree char *line = g_file_read_link(link, NULL);
    if (!line || unlink(link) != 0 || !handshake_parse(line, &process->handshake) ||
        !open_outputs(process))
        return NULL;
    process->connection = unix_socket_connect(process->handshake.socket);
    process->pid = unix_socket_peer(process->connection);
    return process->connection >= 0 ? g_steal_pointer(&process) : NULL;
}

/* Returns the provider's end, or -1. That end of a FIFO is open for reading too, so that a spare
   gets no SIGPIPE. On a full disk a pipe will do, and nobody can adopt the process. */
static int make_output(ProviderProcess *process, int index)
{
    g_autofree char *path = path_join(process->directory, OUTPUT_NAMES[index]);
    int ends[2] = {-1, -1};
    if (mkfifo(path, 0600) == 0) {
        ends[1] = open(path, O_RDWR | O_CLOEXEC);
        ends[0] = open(path, O_RDONLY | O_CLOEXEC);
    } else if (pipe2(ends, O_CLOEXEC) != 0) {
        return -1;
    }
    process->outputs[index] = ends[0];
    if (fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
        fd_close(&ends[1]);
    return ends[1];
}

/* Like a child of tofu's, the provider inherits all but its stdout and stderr. */
static bool spawn(ProviderProcess *process, const char *program, char **env, GError **error)
{
    g_auto(Fd) out = make_output(process, 0);
    g_auto(Fd) err = make_output(process, 1);
    if (out < 0 || err < 0)
        return fail_errno(error, "run", program);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    char *const argv[] = {(char *)program, NULL};
    int code = posix_spawn(&process->pid, program, &actions, NULL, argv, env);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    return code == 0 || fail_errno(error, "run", program);
}

/* Returns false once the deadline has passed or the process has ended. */
static bool await_output(ProviderProcess *process, gint64 deadline)
{
    gint64 left = (deadline - g_get_monotonic_time()) / 1000;
    if (left <= 0 || provider_process_has_ended(process))
        return false;
    struct pollfd watched[PROVIDER_OUTPUTS];
    provider_process_watch(process, watched);
    poll(watched, PROVIDER_OUTPUTS, (int)left);
    provider_process_copy_output(process);
    return true;
}

static char *read_first_line(ProviderProcess *process)
{
    g_autoptr(GString) text = process->first_line = g_string_new(NULL);
    gint64 deadline = deadline_in(START_SECONDS);
    while (!strchr(text->str, '\n') && text->len < MAX_HANDSHAKE_BYTES &&
           await_output(process, deadline))
        continue;
    process->first_line = NULL;
    return g_strndup(text->str, MIN(strcspn(text->str, "\n"), MAX_HANDSHAKE_BYTES));
}

static ProviderProcess *start(const char *program, char **env, const char *spares, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(ProviderProcess) process = process_new(spares, name);
    files_make_dir(process->directory, NULL);
    if (!spawn(process, program, env, error))
        return NULL;
    g_autofree char *line = read_first_line(process);
    if (handshake_parse(line, &process->handshake))
        return g_steal_pointer(&process);
    provider_process_end(g_steal_pointer(&process));
    return fail_null(error, ERR_INTERNAL, "%s did not start as a provider. It printed '%s'",
                     program, line);
}

ProviderProcess *provider_process_get(const char *program, char **env, const char *spares,
                                      GError **error)
{
    g_autoptr(GPtrArray) names = files_list(spares, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        ProviderProcess *process = adopt(spares, names->pdata[i]);
        if (process)
            return process;
    }
    return start(program, env, spares, error);
}

int provider_process_protocol(const ProviderProcess *process)
{
    return process->handshake.protocol;
}

int provider_process_connect(ProviderProcess *process)
{
    return process->connection >= 0 ? g_steal_fd(&process->connection)
                                    : unix_socket_connect(process->handshake.socket);
}

void provider_process_watch(const ProviderProcess *process, struct pollfd *watched)
{
    for (int i = 0; i < PROVIDER_OUTPUTS; i++)
        watched[i] = (struct pollfd){process->outputs[i], POLLIN, 0};
}

void provider_process_copy_output(ProviderProcess *process)
{
    for (int i = 0; i < PROVIDER_OUTPUTS; i++) {
        char block[KIB(64)];
        ssize_t count =
            process->outputs[i] >= 0 ? read(process->outputs[i], block, sizeof block) : -1;
        if (count == 0)
            fd_close(&process->outputs[i]);
        else if (count > 0 && i == 0 && process->first_line)
            g_string_append_len(process->first_line, block, count);
        else if (count > 0)
            files_write_all(STDOUT_FILENO + i, block, (size_t)count);
    }
}

bool provider_process_has_ended(const ProviderProcess *process)
{
    return process->outputs[0] < 0 && process->outputs[1] < 0;
}

void provider_process_keep(ProviderProcess *process)
{
    provider_process_copy_output(process);
    g_autofree char *link = path_join(process->directory, SPARE_LINK);
    g_autofree char *line = handshake_format(&process->handshake);
    if (symlink(line, link) == 0)
        process_free(process);
    else
        provider_process_end(process);
}

void provider_process_end(ProviderProcess *process)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)END_MILLISECONDS * 1000;
    while (await_output(process, deadline))
        continue;
    if (process->pid > 0) {
        if (!provider_process_has_ended(process))
            kill(process->pid, SIGKILL);
        /* For an adopted process this fails at once. */
        waitpid(process->pid, NULL, 0);
    }
    files_remove_tree(process->directory);
    process_free(process);
}
