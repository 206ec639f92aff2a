#include "workers/executors/nomad/doctor.h"

#include "support/checklist.h"
#include "support/files.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"
#include "workers/executors/nomad/diagnosis.h"
#include "workers/executors/nomad/worker_api.h"
#include "workers/executors/tofu/engine.h"

#include <string.h>

enum {
    PATIENCE_SECONDS = 120,
    POLL_MICROSECONDS = 50000
};

static Job *trial_job(const char *engine, const char *version)
{
    static const char text[] = "output \"works\" { value = true }\n";
    g_autoptr(GBytes) content = g_bytes_new_static(text, sizeof text - 1);
    Job job = {.attempt_id = g_uuid_string_random(),
               .mode = MODE_DRIFT,
               .template = bundle_new(),
               .provider_lock = g_strdup(""),
               .engine = g_strdup(engine),
               .engine_version = g_strdup(version),
               .engine_match = MATCH_VERSION,
               .variables = g_strdup(""),
               .secrets = strings_new(),
               .timeout = PATIENCE_SECONDS};
    bundle_add(job.template, "main.tf", content, false, NULL);
    return g_memdup2(&job, sizeof job);
}

/* Returns NULL if the job meets an obstacle first, or takes too long. */
static JobResult *run_job(Executor *executor, const char *engine, const char *version,
                          int cancel_fd, char **obstacle)
{
    g_autoptr(GAsyncQueue) results = g_async_queue_new_full((GDestroyNotify)job_result_free);
    Job *job = trial_job(engine, version);
    g_autofree char *id = g_strdup(job->attempt_id);
    gint64 deadline = g_get_monotonic_time() + (gint64)PATIENCE_SECONDS * G_USEC_PER_SEC;
    executor->start(executor, job, result_sink_for_queue(results));
    JobResult *result = NULL;
    while (!result && !(*obstacle = executor->obstacle(executor, id)) &&
           g_get_monotonic_time() < deadline && !process_cancelled(cancel_fd))
        result = g_async_queue_timeout_pop(results, POLL_MICROSECONDS);
    executor->cancel(executor, id);
    executor->release(executor, id);
    return result;
}

/* The same, but it also warns if the job's node has another version of the engine than the server.
 */
static JobResult *run_trial(Executor *executor, const char *engine, int cancel_fd, char **obstacle,
                            json_t *checks)
{
    g_autofree char *own = executor->engine_version(executor, engine, cancel_fd, NULL);
    const char *version = own && *own ? own : NULL;
    g_autoptr(JobResult) strict = run_job(executor, engine, version, cancel_fd, obstacle);
    if (!strict || !version || !g_str_has_prefix(text_or(strict->message, ""), ENGINE_REFUSAL))
        return g_steal_pointer(&strict);
    checklist_add(checks, "nomad", CHECK_WARNING,
                  "the engine '%s' is %s on the server, and something else on a node. Jobs of a "
                  "rollout with waves fail there, so install the same version",
                  text_or(engine, DEFAULT_ENGINE), version);
    return run_job(executor, engine, NULL, cancel_fd, obstacle);
}

static void check_engines(Executor *executor, const json_t *engines, int cancel_fd, json_t *checks)
{
    JSON_EACH_FIELD (name, binary, engines) {
        g_autofree char *obstacle = NULL;
        g_autoptr(JobResult) result = run_trial(executor, name, cancel_fd, &obstacle, checks);
        if (result && result->outcome == JOB_SUCCEEDED)
            checklist_add(checks, "nomad", CHECK_OK, "a trial job ran on the engine '%s'", name);
        else
            checklist_add(checks, "nomad", result ? CHECK_FAILED : CHECK_WARNING,
                          "a trial job did not succeed on the engine '%s': %s", name,
                          text_or(result ? result->message : obstacle, "it did not end"));
    }
}

static void check_cluster(Executor *executor, const json_t *engines, int cancel_fd, json_t *checks)
{
    g_autofree char *obstacle = NULL;
    g_autoptr(JobResult) result = run_trial(executor, NULL, cancel_fd, &obstacle, checks);
    const char *log = result && result->log ? result->log : "";
    if (result && result->outcome == JOB_SUCCEEDED)
        checklist_add(checks, "nomad", CHECK_OK, "a trial job ran. %.*s", (int)strcspn(log, "\n"),
                      log);
    else if (result)
        checklist_add(checks, "nomad", CHECK_FAILED, "a trial job failed on its node: %s",
                      result->message ? result->message : "its worker was stopped");
    else if (obstacle)
        checklist_add(checks, "nomad",
                      g_str_has_prefix(obstacle, CLUSTER_IS_FULL) ? CHECK_WARNING : CHECK_FAILED,
                      "%s", obstacle);
    else
        checklist_add(checks, "nomad", CHECK_FAILED, "a trial job did not end within %d seconds",
                      PATIENCE_SECONDS);
    if (result)
        check_engines(executor, engines, cancel_fd, checks);
}

static void check_late_states(const char *salvage, json_t *checks)
{
    g_autoptr(GPtrArray) names = files_list(salvage, NULL);
    int count = 0;
    for (guint i = 0; names && i < names->len; i++)
        count += g_str_has_suffix(names->pdata[i], LATE_STATE_SUFFIX);
    if (count)
        checklist_add(checks, "nomad", CHECK_WARNING,
                      "%s holds %d late state%s, which may name resources that nothing tracks; "
                      "compare each with its instance's, and then remove it",
                      salvage, count, text_plural(count));
}

void nomad_doctor_check(Executor *executor, const json_t *engines, const char *salvage,
                        json_t *checks, int cancel_fd)
{
    if (executor->unavailable)
        checklist_add(checks, "nomad", executor->configured ? CHECK_WARNING : CHECK_FAILED,
                      "not checked: %s", executor->unavailable);
    else
        check_cluster(executor, engines, cancel_fd, checks);
    check_late_states(salvage, checks);
}
