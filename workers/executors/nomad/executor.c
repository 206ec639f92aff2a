#include "workers/executors/nomad/executor.h"

#include "support/files.h"
#include "support/lock.h"
#include "workers/executors/nomad/doctor.h"
#include "workers/executors/tofu/executor.h"

#define NEEDS_SETTINGS                                                                             \
    "the nomad executor needs a cluster; add nomad: {address: URL, server_url: URL} to "           \
    "config.yaml"
#define NEEDS_SERVER                                                                               \
    "the nomad executor's workers report to a server, and none is running; 'stackfan serve' "      \
    "starts one, which picks up any unfinished operation"

enum {
    TICK_MILLISECONDS = 250
};

typedef struct {
    Executor base;
    Executor *local; /* checks templates and variables, and settles their providers */
    char *salvage;   /* the directory that holds late states */
    EventLoop *loop;
    WorkerApi worker_api;
} NomadExecutor;

static WorkerApi *worker_api_of(Executor *self)
{
    return &((NomadExecutor *)self)->worker_api;
}

WorkerApi *nomad_worker_api(const GPtrArray *executors)
{
    return worker_api_of(executor_find(executors, "nomad"));
}

static Attempts *attempts_of(Executor *self)
{
    return &worker_api_of(self)->attempts;
}

static void tick(void *data)
{
    NomadExecutor *executor = data;
    WorkerApi *worker_api = &executor->worker_api;
    if (event_loop_is_stopping(executor->loop))
        return;
    event_loop_post(executor->loop, TICK_MILLISECONDS, tick, executor);
    cluster_advance(worker_api->attempts.cluster);
    uploads_expire(worker_api->uploads, worker_api->settings->lease);
    LOCK_BLOCK(&worker_api->attempts.lock);
    attempts_expire(&worker_api->attempts);
}

/* Stands in for a record that cannot be read, so that its job never runs twice. */
static json_t *worst_case_record(const WorkerApi *worker_api)
{
    return json_pack("{sb sb ss si si}", "started", true, "changes", true, "node", "(unknown)",
                     "lease", worker_api->settings->lease, "stop_grace",
                     worker_api->tofu->stop_grace);
}

static void take_on(Executor *self, const char *attempt_id, Job *job, ResultSink sink,
                    bool inherited)
{
    Attempts *attempts = attempts_of(self);
    char *secret = inherited ? NULL : worker_api_new_secret();
    g_autoptr(json_t) ticket = worker_api_ticket(worker_api_of(self), attempt_id, secret);
    LOCK_BLOCK(&attempts->lock);
    Attempt *attempt = attempts_add(attempts, attempt_id, job, sink);
    attempt->ticket_secret = secret;
    if (!attempt->record && attempts_has_record(attempts, attempt_id))
        attempt->record = worst_case_record(worker_api_of(self));
    if (!job && !json_flag(attempt->record, "started"))
        attempts_end(attempts, attempt, job_result_new(attempt_id, JOB_NOT_STARTED, NULL));
    else if (!attempt->record)
        cluster_place(attempts->cluster, attempt_id, ticket, inherited);
}

static void start(Executor *self, Job *job, ResultSink sink)
{
    take_on(self, job->attempt_id, job, sink, false);
}

static void reattach(Executor *self, const char *attempt_id, Job *job, ResultSink sink)
{
    take_on(self, attempt_id, job, sink, true);
}

static bool reattach_may_start(Executor *self, const char *attempt_id)
{
    return !attempts_has_record(attempts_of(self), attempt_id);
}

static void call_off(Executor *self, const char *attempt_id, bool interrupts)
{
    Attempts *attempts = attempts_of(self);
    LOCK_BLOCK(&attempts->lock);
    Attempt *attempt = g_hash_table_lookup(attempts->table, attempt_id);
    if (attempt && json_flag(attempt->record, "started"))
        attempt->stopping |= interrupts;
    else if (attempt)
        attempts_end(attempts, attempt, job_result_new(attempt_id, JOB_NOT_STARTED, NULL));
}

static void cancel(Executor *self, const char *attempt_id)
{
    call_off(self, attempt_id, true);
}

static void withdraw(Executor *self, const char *attempt_id)
{
    call_off(self, attempt_id, false);
}

static void release(Executor *self, const char *attempt_id)
{
    LOCK_BLOCK(&attempts_of(self)->lock);
    attempts_release(attempts_of(self), attempt_id);
}

static void sweep(Executor *self, const GPtrArray *live)
{
    LOCK_BLOCK(&attempts_of(self)->lock);
    attempts_sweep(attempts_of(self), live);
}

static void detach(Executor *self)
{
    LOCK_BLOCK(&attempts_of(self)->lock);
    attempts_of(self)->detached = true;
}

static bool accepts(Executor *self, const Bundle *template G_GNUC_UNUSED, GError **error)
{
    return worker_api_of(self)->settings->address || fail(error, ERR_INVALID, NEEDS_SETTINGS);
}

static char *prepare(Executor *self, const Preparation *preparation, int cancel_fd, GError **error)
{
    Executor *local = ((NomadExecutor *)self)->local;
    return local->prepare(local, preparation, cancel_fd, error);
}

static bool check_variables(Executor *self, const VariableCheck *check, int cancel_fd,
                            GError **error)
{
    Executor *local = ((NomadExecutor *)self)->local;
    return local->check_variables(local, check, cancel_fd, error);
}

static char *edit_state(Executor *self, const StateEdit *edit, int cancel_fd, GError **error)
{
    Executor *local = ((NomadExecutor *)self)->local;
    return local->edit_state(local, edit, cancel_fd, error);
}

static char *engine_version(Executor *self, const char *name, int cancel_fd, GError **error)
{
    Executor *local = ((NomadExecutor *)self)->local;
    return local->engine_version(local, name, cancel_fd, error);
}

static char *obstacle(Executor *self, const char *attempt_id)
{
    Attempts *attempts = attempts_of(self);
    LOCK_BLOCK(&attempts->lock);
    const Attempt *attempt = g_hash_table_lookup(attempts->table, attempt_id);
    return attempt && attempt->record ? attempt_describe_silence(attempt)
                                      : cluster_obstacle(attempts->cluster, attempt_id);
}

static char *live_log(Executor *self, const char *attempt_id)
{
    g_autofree char *wait = obstacle(self, attempt_id);
    LOCK_BLOCK(&attempts_of(self)->lock);
    const Attempt *attempt = g_hash_table_lookup(attempts_of(self)->table, attempt_id);
    return attempt ? g_strconcat(attempt->log->str, wait, "\n", NULL) : NULL;
}

static void diagnose(Executor *self, json_t *checks, int cancel_fd)
{
    nomad_doctor_check(self, worker_api_of(self)->tofu->engines, ((NomadExecutor *)self)->salvage,
                       checks, cancel_fd);
}

static void nomad_free(Executor *self)
{
    NomadExecutor *executor = (NomadExecutor *)self;
    detach(self);
    event_loop_stop(executor->loop);
    event_loop_free(executor->loop);
    cluster_free(executor->worker_api.attempts.cluster);
    attempts_clear(&executor->worker_api.attempts);
    uploads_free(executor->worker_api.uploads);
    g_free(executor->salvage);
    g_free(executor);
}

static Executor *create(const ExecutorSetup *setup, const void *own_settings)
{
    const NomadSettings *settings = own_settings;
    NomadExecutor *executor = g_new(NomadExecutor, 1);
    *executor = (NomadExecutor){
        .base = {.name = "nomad",
                 .capacity = settings->max_jobs,
                 .capacity_setting = "'nomad.max_jobs' in config.yaml",
                 .runs_tofu = true,
                 .configured = settings->address != NULL,
                 .unavailable = !settings->address ? NEEDS_SETTINGS
                                : setup->serving   ? NULL
                                                   : NEEDS_SERVER,
                 .start = start,
                 .reattach = reattach,
                 .reattach_may_start = reattach_may_start,
                 .cancel = cancel,
                 .withdraw = withdraw,
                 .recall = withdraw,
                 .release = release,
                 .sweep = sweep,
                 .detach = detach,
                 .accepts = accepts,
                 .prepare = prepare,
                 .edit_state = edit_state,
                 .check_variables = check_variables,
                 .engine_version = engine_version,
                 .live_log = live_log,
                 .obstacle = obstacle,
                 .diagnose = diagnose,
                 .free = nomad_free},
        .local = executor_find(setup->executors, "tofu"),
        .salvage = path_join(setup->home, SALVAGE_DIR),
        .loop = event_loop_new(),
        .worker_api = {settings, setup->tofu, setup->vault, setup->cloud, .uploads = uploads_new()},
    };
    g_autofree char *records = path_join(setup->home, ATTEMPTS_DIR);
    attempts_init(&executor->worker_api.attempts, records,
                  cluster_new(executor->loop, settings, setup->tofu->stop_grace));
    if (!executor->base.unavailable)
        event_loop_post(executor->loop, TICK_MILLISECONDS, tick, executor);
    return &executor->base;
}

const ExecutorType NOMAD_EXECUTOR = {"nomad", nomad_settings_read, nomad_settings_free, create};
