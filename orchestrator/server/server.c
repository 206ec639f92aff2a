#include "server/server.h"

#include "api/closing.h"
#include "api/log.h"
#include "api/openapi.h"
#include "home/sso/settings.h"
#include "server/host.h"
#include "server/http.h"
#include "service/access/last_use.h"
#include "service/access/rechecks.h"
#include "service/automation/automation.h"
#include "service/operations/controls.h"
#include "service/organization/organization.h"
#include "service/reports/health.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/heap.h"
#include "support/list.h"
#include "workers/sandbox/sandbox.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

enum {
    POLL_MILLISECONDS = 50,
    TICK_MILLISECONDS = 250,
    PATIENCE_MILLISECONDS = 100, /* how long a tick waits for one set */
    GRACE_SECONDS = 3,
    LAST_USE_SECONDS = 60,
    HOLDER_POLLS = 100
};

/* Retries for a few seconds, since a command that only reads holds the home just briefly. */
static Host *take_home(const char *path, GError **error)
{
    for (int i = 0; i < HOLDER_POLLS; i++) {
        Host *host = host_try_open(path, HOME_SERVER, error);
        if (host || *error)
            return host;
        g_usleep((gulong)POLL_MILLISECONDS * 1000);
    }
    return fail_null(error, ERR_CONFLICT,
                     "another server or a running command holds %s; wait for it to end", path);
}

static int jobs_initializing(const Home *home)
{
    int count = 0;
    FOR_EACH (Executor, executor, home->executors)
        count += executor->initializing ? executor->initializing(executor) : 0;
    return count;
}

/* Waits up to drain_timeout for jobs that may have changed resources. Requests, and jobs that are
   still in init, have changed nothing and get only GRACE_SECONDS. */
static void await_work(Home *home, Http *http, const sigset_t *signals)
{
    const struct timespec pause = {.tv_nsec = POLL_MILLISECONDS * 1000000L};
    gint64 last_job = g_get_monotonic_time();
    gint64 deadline = last_job + (gint64)home->config->server.drain_timeout * G_USEC_PER_SEC;
    do {
        gint64 now = g_get_monotonic_time();
        int running = health_running_jobs(home);
        if (running < 0 || running > jobs_initializing(home))
            last_job = now;
        if (now >= MIN(deadline, last_job + (gint64)GRACE_SECONDS * G_USEC_PER_SEC) ||
            (running == 0 && !http_is_busy(http) && !closing_has_writers()))
            return;
    } while (sigtimedwait(signals, NULL, &pause) < 0);
}

/* The server still answers while it drains, so a rollout can be watched or stopped. Jobs that
   outlast the wait go on under their runners, and the next start collects their results. */
static void drain(Home *home, Http *http, const sigset_t *signals)
{
    operation_service_drain(home);
    log_event("draining", NULL);

    await_work(home, http, signals);
    int left = health_running_jobs(home);
    log_event("stopped", json_pack("{si}", "jobs_left_running", MAX(left, 0)));
}

static void log_warning(const char *message)
{
    json_t *fields = json_object();
    json_put_text(fields, "message", message);
    log_event("warning", fields);
}

static void refresh_org(Home *home, int signal_fd)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) changes = org_service_refresh(home, signal_fd, &error);
    if (error)
        log_warning(error->message);
    JSON_EACH (change, changes)
        log_event("organization_changed", json_incref(change));
}

static void work_until_signalled(Home *home, Automation *automation, const sigset_t *signals,
                                 int signal_fd)
{
    const DirectorySettings *directory = &home->config->cloud.directory;
    const struct timespec pause = {.tv_nsec = TICK_MILLISECONDS * 1000000L};
    gint64 last_refresh = g_get_monotonic_time();
    gint64 last_use_due = deadline_in(LAST_USE_SECONDS);
    bool troubled = false;
    automation_set_patience(automation, PATIENCE_MILLISECONDS);
    while (sigtimedwait(signals, NULL, &pause) < 0) {
        if (directory->kind != SOURCE_FILE &&
            g_get_monotonic_time() - last_refresh >= (gint64)directory->refresh * G_USEC_PER_SEC) {
            refresh_org(home, signal_fd);
            last_refresh = g_get_monotonic_time();
        }
        /* Automation that falls due while the server cannot work is caught up afterwards. */
        g_autoptr(GError) trouble = NULL;
        if (health_check_can_work(home, &trouble))
            automation_tick(automation, now_ms());
        else if (!troubled)
            log_warning(trouble->message);
        if (troubled && !trouble)
            log_event("recovered", NULL);
        troubled = trouble != NULL;
        if (g_get_monotonic_time() >= last_use_due) {
            last_use_save(home);
            last_use_due = deadline_in(LAST_USE_SECONDS);
        }
        heap_trim();
    }
}

/* Only the API knows the actions, so reading config.yaml cannot check them. */
static bool check_sso(const Config *config, GError **error)
{
    g_autoptr(GPtrArray) actions = config->sso ? openapi_actions() : NULL;
    return sso_check_actions(config->sso, actions, error);
}

static bool serve(Home *home, const char *listen, const sigset_t *signals, GError **error)
{
    const Config *config = home->config;
    g_auto(Fd) signal_fd = signalfd(-1, signals, SFD_CLOEXEC);
    g_autoptr(GError) stale = NULL;
    g_autoptr(Org) org = org_service_first_reading(home, signal_fd, &stale, error);
    g_autoptr(Automation) automation =
        org ? automation_new(home, log_event, signal_fd, error) : NULL;
    Http *http =
        automation && check_sso(config, error) && sandbox_check(&config->tofu.sandbox, error)
            ? http_start(home, listen ? listen : config->server.listen, error)
            : NULL;
    if (!http)
        return false;
    int resumed = operation_service_resume_all(home, error);
    if (resumed >= 0) {
        log_event("listening",
                  json_pack("{ss sb si}", "url", http_url(http), "sandbox",
                            config->tofu.sandbox.enabled, "operations_resumed", resumed));
        if (!g_regex_match_simple("^https:|//(127\\.|localhost:|\\[::1\\])", http_url(http), 0, 0))
            log_warning(
                "without TLS, passwords, tokens and variables cross the network in the clear");
        if (stale)
            log_warning(stale->message);
        g_autoptr(GPtrArray) unknown = sso_unknown_places(config->sso, org);
        FOR_EACH (const char, warning, unknown)
            log_warning(warning);
        G_GNUC_UNUSED g_autoptr(Rechecks) rechecks = rechecks_start(home, log_warning);
        sd_notify(0, "READY=1");
        work_until_signalled(home, automation, signals, signal_fd);
        g_clear_pointer(&automation, automation_free);
        drain(home, http, signals);
    }
    http_stop(http);
    last_use_save(home);
    return resumed >= 0;
}

bool server_run(const char *home_path, const char *listen, GError **error)
{
    /* Block the signals before any thread starts, so that every thread inherits the mask. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    Host *host = take_home(home_path, error);
    if (!host)
        return false;
    bool served = serve(host_home(host), listen, &signals, error);
    closing_call_off();
    host_close(host);
    return served;
}
