#include "workers/executors/nomad/worker/worker.h"

#include "support/http_client.h"
#include "support/list.h"
#include "support/text.h"
#include "support/vault.h"
#include "workers/executors/nomad/protocol.h"
#include "workers/executors/nomad/worker/delivery.h"
#include "workers/executors/nomad/worker/job_run.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    KEY_LENGTH = 64,
    /* This is short, since the server learns why a claim fails only after the worker has exited. */
    CLAIM_SECONDS = 5,
    DELIVERY_SECONDS = 24 * 3600,
};

static json_t *read_ticket(const char *path, GError **error)
{
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, error);
    g_autoptr(json_t) link = text ? json_decode(text, 0, path, error) : NULL;
    if (!link)
        return NULL;
    g_autoptr(HttpUrl) url = http_url_parse(json_text_or(link, "url", ""));
    if (!url || !g_regex_match_simple("^[0-9a-f.-]+$", json_text_or(link, "token", ""),
                                      G_REGEX_DOLLAR_ENDONLY, 0))
        return fail_null(error, ERR_INVALID,
                         "%s is not a ticket; the server makes one for each job, and Nomad "
                         "writes it",
                         path);
    g_autofree char *key = random_text("0123456789abcdef", KEY_LENGTH);
    json_put_text(link, "key", key);
    return g_steal_pointer(&link);
}

/* Returns a signalfd that nothing reads, so it stays readable after the first signal. */
static int catch_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* The runner would outlive a killed worker, and go on with no lease. So a forked guard waits for
   the worker to end, and then finishes its claim. Returns the worker's end of the pipe that the
   guard watches; closing it wakes the guard. */
static int post_guard(const Claim *claim, int signal_fd, GError **error)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        fail_errno(error, "start", "the worker's guard");
        return -1;
    }
    close(ends[child == 0]);
    if (child > 0)
        return ends[1];
    setsid();
    struct pollfd worker = {ends[0], POLLIN, 0};
    TEMP_FAILURE_RETRY(poll(&worker, 1, -1));
    if (!claim_is_settled(claim)) {
        g_autoptr(JobResult) result = job_run_recover(claim);
        delivery_make(claim, result, (RetryLimit){DELIVERY_SECONDS, signal_fd}, NULL);
    }
    _exit(0);
}

static const char *node_name(void)
{
    const char *name = g_getenv("STACKFAN_NODE");
    return name && *name ? name : g_get_host_name();
}

static Claim *record(const char *directory, json_t *link, const json_t *answer, GError **error)
{
    const json_t *job = json_field(answer, "job");
    const char *id = json_text_or(job, "attempt_id", "");
    if (!g_uuid_string_is_valid(id) || json_int(answer, "lease") < 1)
        return fail_null(error, ERR_INVALID, "%s does not answer as Stackfan does",
                         json_text(link, "url"));
    g_autofree char *heading = g_strdup_printf("On the Nomad node %s.\n", node_name());
    g_autoptr(json_t) terms =
        json_pack("{sO sO* sb}", "link", link, "settings", json_field(answer, "settings"),
                  "changes", g_strcmp0(json_text(job, "mode"), "run") == 0);
    json_put_text(terms, "heading", heading);
    return claim_record(directory, id, terms, error);
}

/* A worker and a home in one directory would each delete the other's jobs. */
static bool check_not_a_home(const char *directory, GError **error)
{
    return !files_exist(directory, "config.yaml") ||
           fail(error, ERR_INVALID,
                "%s is a Stackfan home; workers need a directory of their own, nomad.directory",
                directory);
}

/* This check precedes the claim, so that a node with an unusable directory fails no job. */
static bool check_directory(const char *directory, GError **error)
{
    if (!check_not_a_home(directory, error) || !files_make_dir(directory, error))
        return false;
    g_autoptr(TempDir) trial = temp_dir_new(directory, "trial", error);
    return trial && files_write_durably(trial, "room", "for a claim\n", error);
}

bool worker_run(const char *directory, const char *ticket_file, GError **error)
{
    g_auto(Fd) signal_fd = catch_signals();
    g_autoptr(json_t) link = read_ticket(ticket_file, error);
    if (!link || !check_directory(directory, error))
        return false;
    g_autoptr(json_t) greeting = json_pack("{si}", "protocol", WORKER_PROTOCOL);
    json_put_text(greeting, "node", node_name());
    gint64 asked = g_get_monotonic_time();
    g_autoptr(json_t) answer = link_call_with_retries(
        link, "claim", greeting, (RetryLimit){CLAIM_SECONDS, signal_fd}, error);
    g_autoptr(Claim) claim = answer ? record(directory, link, answer, error) : NULL;
    g_auto(Fd) guard = claim ? post_guard(claim, signal_fd, error) : -1;
    if (guard < 0)
        return false;
    g_autoptr(JobResult) result = job_run_start(claim, answer, asked, signal_fd);
    if (!delivery_make(claim, result, (RetryLimit){DELIVERY_SECONDS, signal_fd}, error))
        return false;
    int count = 0;
    return worker_deliver_leftovers(directory, &count, error);
}

bool worker_deliver_leftovers(const char *directory, int *count, GError **error)
{
    if (!check_not_a_home(directory, error))
        return false;
    claim_sweep(directory);
    g_autoptr(GPtrArray) ids = claim_list(directory);
    FOR_EACH (const char, id, ids) {
        g_autoptr(Claim) claim = claim_take_over(directory, id);
        g_autoptr(JobResult) result = claim ? job_run_recover(claim) : NULL;
        *count +=
            result && delivery_make(claim, result, (RetryLimit){0, -1}, *error ? NULL : error);
    }
    return !*error;
}
