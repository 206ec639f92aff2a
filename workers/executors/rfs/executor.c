#include "workers/executors/rfs/executor.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/lock.h"
#include "workers/executor_type.h"
#include "workers/executors/rfs/deploy.h"
#include "workers/executors/rfs/inputs.h"
#include "workers/executors/rfs/preview.h"

#define NEEDS_CREDENTIALS                                                                          \
    "the rfs executor needs each account's keys; add 'credentials' to config.yaml"

typedef struct {
    Executor base;
    Runs runs;
} RfsExecutor;

static Runs *runs_of(Executor *self)
{
    return &((RfsExecutor *)self)->runs;
}

static void refuse_without_keys(Run *run)
{
    run_give_up(run, JOB_FAILED, NEEDS_CREDENTIALS);
}

static void launch(Executor *self, Job *job, ResultSink sink, bool reattached)
{
    Runs *runs = runs_of(self);
    RunStep first = job->mode == MODE_RUN ? deploy_begin : preview_begin;
    run_launch(runs, job, sink, reattached, runs->cloud->keys ? first : refuse_without_keys);
}

static void start(Executor *self, Job *job, ResultSink sink)
{
    launch(self, job, sink, false);
}

/* Only the cloud can tell whether the job had begun. */
static bool reattach_may_start(Executor *self G_GNUC_UNUSED, const char *attempt_id G_GNUC_UNUSED)
{
    return true;
}

static void reattach(Executor *self, const char *attempt_id, Job *job, ResultSink sink)
{
    if (job)
        launch(self, job, sink, true);
    else
        sink.deliver(sink.receiver, job_result_new(attempt_id, JOB_LOST,
                                                   "The job cannot be rebuilt from the database."));
}

typedef struct {
    Runs *runs;
    char *attempt_id;
    RunStep act;
} Cancellation;

static void cancel_on_loop(void *data)
{
    g_autofree Cancellation *cancellation = data;
    g_autofree char *attempt_id = cancellation->attempt_id;
    Run *run = g_hash_table_lookup(cancellation->runs->runs, attempt_id);
    if (run)
        cancellation->act(run);
}

static void call_off(Executor *self, const char *attempt_id, RunStep act)
{
    Cancellation cancellation = {runs_of(self), g_strdup(attempt_id), act};
    event_loop_post(cancellation.runs->cloud->loop, 0, cancel_on_loop,
                    g_memdup2(&cancellation, sizeof cancellation));
}

static void cancel(Executor *self, const char *attempt_id)
{
    call_off(self, attempt_id, run_cancel);
}

static void recall(Executor *self, const char *attempt_id)
{
    call_off(self, attempt_id, run_recall);
}

static void detach(Executor *self)
{
    LOCK_BLOCK(&runs_of(self)->lock);
    runs_of(self)->detached = true;
}

static bool accepts(Executor *self, const Bundle *template, GError **error)
{
    if (!runs_of(self)->cloud->keys)
        return fail(error, ERR_INVALID, NEEDS_CREDENTIALS);
    g_autofree char *body = rfs_template_body(template, error);
    return body != NULL;
}

static void rfs_free(Executor *self)
{
    g_hash_table_unref(runs_of(self)->runs);
    g_mutex_clear(&runs_of(self)->lock);
    g_free(self);
}

Executor *rfs_executor_new(const RfsSettings *settings, Cloud *cloud)
{
    RfsExecutor *executor = g_new(RfsExecutor, 1);
    *executor = (RfsExecutor){
        .base = {.name = "rfs",
                 .capacity = settings->max_stacks,
                 .capacity_setting = "'rfs.max_stacks' in config.yaml",
                 .keeps_state_elsewhere = true,
                 .start = start,
                 .reattach = reattach,
                 .reattach_may_start = reattach_may_start,
                 .cancel = cancel,
                 .recall = recall,
                 .detach = detach,
                 .accepts = accepts,
                 .free = rfs_free},
        .runs = {settings, cloud, .runs = index_new()},
    };
    g_mutex_init(&executor->runs.lock);
    return &executor->base;
}

static void free_settings(void *settings)
{
    g_free(((RfsSettings *)settings)->agency);
    g_free(settings);
}

static void *read_settings(ExecutorSection section, GError **error)
{
    static const char *const keys[] = {"max_stacks", "agency", "timeout", NULL};
    const YamlNode *map = section.map;
    RfsSettings settings = {.max_stacks = 500, .timeout = 6 * 3600};
    const char *agency = NULL;
    if ((map && !yaml_check_map(map, "'rfs'", keys, error)) ||
        !yaml_get_count(map, "max_stacks", MAX_REMOTE_STACKS, &settings.max_stacks, error) ||
        !yaml_get_text(map, "agency", &agency, error) ||
        (agency && !*agency &&
         !yaml_fail(yaml_get(map, "agency"), error,
                    "'agency' is empty; give a value, or drop the key")) ||
        !yaml_get_duration(map, "timeout", &settings.timeout, error))
        return NULL;
    settings.agency = g_strdup(agency);
    return g_memdup2(&settings, sizeof settings);
}

static Executor *create(const ExecutorSetup *setup, const void *settings)
{
    return rfs_executor_new(settings, setup->cloud);
}

const ExecutorType RFS_EXECUTOR = {"rfs", read_settings, free_settings, create};
