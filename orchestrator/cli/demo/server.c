#include "cli/demo/server.h"

#include "cli/demo/steps.h"
#include "home/config/config.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/sandbox/sandbox.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MANAGEMENT_ACCOUNT "100000000000"
#define USER "demo"
#define LOG_FILE "server.log"

/* The demo runs only its own templates, so it can do without a sandbox where none starts. */
static bool configure(const char *home, const char *cloud, GError **error)
{
    g_autoptr(GPtrArray) none = strings_new();
    bool sandboxed = sandbox_check(&(SandboxSettings){true, none, none, .hidden = none}, NULL);
    if (!sandboxed)
        print_styled(stdout, YELLOW, "No sandbox starts here, so this home has it turned off.\n");
    g_autofree char *path = path_join(home, CONFIG_FILE);
    g_autofree char *initial = text_read_file(path, MAX_CONFIG_BYTES, error);
    if (!initial)
        return false;
    g_autofree char *writable = json_quote(cloud);
    g_autofree char *text = g_strdup_printf("%ssandbox: {enabled: %s, writable: [%s]}\n", initial,
                                            sandboxed ? "true" : "false", writable);
    return files_make_dir(cloud, error) && files_write(home, CONFIG_FILE, text, error);
}

/* Makes the server get Ctrl-C only through the demo, and end when the demo does. */
static void tie_to_parent(void *unused G_GNUC_UNUSED)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool start_server(const char *listen, GPid *pid, GError **error)
{
    g_auto(Fd) log = open(LOG_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (log < 0)
        return fail_errno(error, "create", LOG_FILE);
    const char *argv[] = {"/proc/self/exe",           "stackfan", "serve",
                          listen ? "--listen" : NULL, listen,     NULL};
    return g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO,
                                  tie_to_parent, NULL, pid, -1, log, log, NULL) ||
           fail(error, ERR_INTERNAL, "cannot start the server");
}

/* Waits for the first line of the server's log, which has its URL or says why it did not start. */
static char *await_url(GPid pid, GError **error)
{
    for (;; g_usleep(G_USEC_PER_SEC / 50)) {
        siginfo_t exited = {0};
        waitid(P_PID, (id_t)pid, &exited, WEXITED | WNOHANG | WNOWAIT);
        g_autofree char *log = text_read_file(LOG_FILE, MAX_CONFIG_BYTES, error);
        if (!log)
            return NULL;
        g_autoptr(json_t) event = json_loads(log, JSON_DISABLE_EOF_CHECK, NULL);
        if (json_text(event, "url"))
            return g_strdup(json_text(event, "url"));
        if (exited.si_pid)
            return fail_null(error, ERR_INVALID, "the demo's server did not start:\n%s",
                             g_strchomp(log));
    }
}

/* Only the instances whose inputs the rule changes are planned, so it takes three jobs. */
static bool review_a_change(GError **error)
{
    demo_narrate("A branch adds a rule to the manifest. Its review shows what a merge would do.");
    g_autofree char *manifest = text_read_file("showcase/fleet.yaml", MAX_CONFIG_BYTES, error);
    if (!manifest)
        return false;
    g_autoptr(GString) changed = g_string_new(manifest);
    g_string_replace(changed, "    template: backups\n",
                     "    template: backups\n"
                     "    rules:\n"
                     "      - {ou: /prod/eu, vars: {vault_class: sovereign}}\n",
                     1);
    return files_write("showcase", "branch.yaml", changed->str, error) &&
           demo_step(error, EXIT_DONE, "apply", "-f", "showcase/branch.yaml", "--preview",
                     "--reason", "Keep European backups in Europe", NULL);
}

static bool populate(const char *cloud, GError **error)
{
    g_autofree char *quoted = json_quote(cloud);
    g_autofree char *values = g_strdup_printf("cloud = %s\n", quoted);
    demo_narrate("One manifest makes four sets, and deploys them with real OpenTofu.");
    if (!files_write("showcase", "cloud.tfvars", values, error) ||
        !demo_step(error, EXIT_DONE, "apply", "-f", "showcase/fleet.yaml", NULL) ||
        !review_a_change(error))
        return false;
    demo_narrate("Someone deletes two audit policies by hand, and a drift check finds out.");
    if (!demo_delete_policy(cloud, "200000000008", "eu-west-101", error) ||
        !demo_delete_policy(cloud, "200000000015", "eu-west-101", error) ||
        !demo_step(error, EXIT_DRIFT, "drift", "audit-logs", "--ou", "/prod/eu", NULL))
        return false;
    demo_narrate("A rollout meets stray files and fails. They are then removed, so a retry works.");
    if (!demo_block_accounts(cloud, "flow-logs", true, error) ||
        !demo_step(error, EXIT_FAILED, "deploy", "network", "--var", "flow_logs=true", "--wave",
                   "2", NULL) ||
        !demo_block_accounts(cloud, "flow-logs", false, error))
        return false;
    demo_narrate("A preview waits for approval, and a rollout bakes after its first wave.");
    return demo_step(error, EXIT_DONE, "preview", "backups", "--when", "tag:tier=gold", "--var",
                     "vault_class=replicated", "--var", "keep_days=35", NULL) &&
           demo_step(error, EXIT_DONE, "deploy", "passwords", "--var", "minimum_length=14",
                     "--wave", "ou=/sandbox,bake=10m", "--wave", "25%,gate", "--no-wait", NULL);
}

static bool add_stack(GError **error)
{
    demo_narrate(
        "The management account has a stack of its own, with a plan that is not yet applied.");
    return demo_step(error, EXIT_DONE, "stack", "create", "archive", "--region", "cn-north-4",
                     "--template", "showcase/backups", "--description", "The long-term vault",
                     NULL) &&
           demo_step(error, EXIT_DONE, "plan", "create", "archive", "longer", "--region",
                     "cn-north-4", "--template", "showcase/backups", "--var", "keep_days=365",
                     NULL);
}

static bool invite(const char *home, const char *url, GError **error)
{
    g_autofree char *password = g_uuid_string_random();
    password[strlen("01234567-0123-0123")] = '\0';
    g_setenv("PASSWORD", password, TRUE);
    if (!demo_step(error, EXIT_DONE, "user", "create", USER, "--account", MANAGEMENT_ACCOUNT,
                   "--allow", "*", "--password-env", "PASSWORD", NULL))
        return false;
    g_autofree char *shown_home = shell_word(home);
    print_styled(stdout, BOLD, "\nThe dashboard is at %s/\n", url);
    print(stdout,
          "  Account:  management\n  User:     " USER "\n  Password: %s\n\n"
          "To use the CLI beside it: export STACKFAN_HOME=%s\nCtrl-C stops the server.\n",
          password, shown_home);
    (void)fflush(stdout);
    return true;
}

/* Sends the server SIGTERM on SIGINT or SIGTERM, until it ends. Returns its wait status. */
static int wait_for_server(GPid pid)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0)
        if (sigwaitinfo(&signals, NULL) != SIGCHLD)
            kill(pid, SIGTERM);
    return status;
}

bool demo_serve(const char *home, const char *cloud, const char *listen, GError **error)
{
    GPid pid = 0;
    demo_narrate(
        "A sample organization, in a home of its own. A directory stands in for the cloud.");
    if (!demo_step(error, EXIT_DONE, "init", "--org", "showcase/org.csv", "--management-account",
                   MANAGEMENT_ACCOUNT, NULL) ||
        !configure(home, cloud, error) || !start_server(listen, &pid, error))
        return false;
    g_autofree char *url = await_url(pid, error);
    bool ready = url && populate(cloud, error) && add_stack(error) && invite(home, url, error);
    if (!ready)
        kill(pid, SIGTERM);
    int status = wait_for_server(pid);
    g_autofree char *log = g_canonicalize_filename(LOG_FILE, NULL);
    return ready && (status == 0 || fail(error, ERR_INTERNAL, "the server failed; see %s", log));
}
