#include "workers/sandbox/sandbox.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/json.h"
#include "support/process.h"
#include "workers/sandbox/isolation.h"
#include "workers/sandbox/mounts.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHECK_TIMEOUT_SECONDS = 60,
    SIGNAL_EXIT_BASE = 128
};

static bool cannot_start(const char *cause, GError **error)
{
    return fail(error, ERR_INVALID,
                "the sandbox for templates cannot start: %s\n"
                "Install bubblewrap and allow user namespaces, or let templates run unconfined "
                "with 'sandbox: {enabled: false}' in config.yaml.",
                cause);
}

/* The job must not share the user namespace that owns its network, where it would be root. */
static void add_own_user(GStrvBuilder *command)
{
    g_autofree char *user = g_strdup_printf("%u", getuid());
    g_autofree char *group = g_strdup_printf("%u", getgid());
    g_strv_builder_add_many(command, "--unshare-user", "--uid", user, "--gid", group, NULL);
}

char **sandbox_command(const SandboxSettings *settings, const SandboxRun *run,
                       const char *const *argv, GError **error)
{
    if (!settings->enabled)
        return g_strdupv((char **)argv);
    g_autofree char *found = g_find_program_in_path("bwrap");
    if (!found) {
        cannot_start("the program 'bwrap' is not on PATH", error);
        return NULL;
    }
    g_autofree char *bwrap = g_canonicalize_filename(found, NULL);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    bool has_network = !run->only_offline && !(run->offline && sandbox_can_be_offline(settings));
    bool isolated = has_network && settings->isolated;
    if (isolated && !isolation_add_command(command, settings, error))
        return NULL;
    /* --die-with-parent is left out, since its SIGKILL would lose the state. */
    g_strv_builder_add_many(command, bwrap, "--unshare-all", "--as-pid-1", "--cap-drop", "ALL",
                            "--chdir", run->directory, NULL);
    if (has_network)
        g_strv_builder_add(command, "--share-net");
    if (isolated)
        add_own_user(command);
    if (run->supervised) {
        g_autofree char *fd = g_strdup_printf("%d", PROCESS_PASSED_FD);
        g_strv_builder_add_many(command, "--new-session", "--info-fd", fd, NULL);
    }
    if (!sandbox_mounts_add(command, settings, run, argv[0], isolated, error))
        return NULL;
    g_strv_builder_add(command, "--");
    g_strv_builder_addv(command, (const char **)argv);
    return g_strv_builder_end(command);
}

static bool run_trial(const SandboxSettings *settings, bool offline, GError **error)
{
    static const char *const nothing[] = {NULL};
    static const char *const trial[] = {"/bin/sh", "-c", ":", NULL};
    SandboxRun run = {nothing, nothing, "/", .only_offline = offline};
    g_auto(GStrv) argv = sandbox_command(settings, &run, trial, error);
    if (!argv)
        return false;
    Command command = {argv[0], (const char *const *)argv, (char **)nothing, "/"};
    int status = 0;
    g_autoptr(GError) cause = NULL;
    g_autofree char *text =
        process_run(&command, (ProcessLimits){CHECK_TIMEOUT_SECONDS, MAX_LOG_HEAD_BYTES, -1},
                    &status, NULL, &cause);
    if (!text)
        return cannot_start(cause->message, error);
    if (g_str_has_prefix(text, ISOLATION_FAILED))
        return fail(error, ERR_INVALID,
                    "%s\nOr give jobs the host's network, with 'network: host' under 'sandbox' in "
                    "config.yaml.",
                    g_strstrip(text));
    return status == 0 ||
           cannot_start(*g_strstrip(text) ? text : "bwrap failed and printed nothing", error);
}

bool sandbox_check(const SandboxSettings *settings, GError **error)
{
    return !settings->enabled || run_trial(settings, false, error);
}

/* Only success is remembered, so that one passing failure does not leave the network on. */
bool sandbox_can_be_offline(const SandboxSettings *settings)
{
    static int proven;
    if (!g_atomic_int_get(&proven) && run_trial(settings, true, NULL))
        g_atomic_int_set(&proven, true);
    return g_atomic_int_get(&proven);
}

pid_t sandbox_read_pid(int fd)
{
    g_autoptr(GBytes) bytes = files_read_fd(fd, "bubblewrap's report", KIB(64), NULL);
    g_autoptr(json_t) report =
        bytes ? json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL) : NULL;
    pid_t pid = (pid_t)json_int(report, "child-pid");
    return pid > 0 ? pid : -1;
}

int sandbox_program_status(int status)
{
    int killer = WIFEXITED(status) ? WEXITSTATUS(status) - SIGNAL_EXIT_BASE : 0;
    return killer > 0 && killer < NSIG ? W_EXITCODE(0, killer) : status;
}
