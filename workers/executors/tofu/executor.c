#include "workers/executors/tofu/executor.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/pool.h"
#include "support/process.h"
#include "support/text.h"
#include "workers/executor_type.h"
#include "workers/executors/tofu/job_files.h"
#include "workers/executors/tofu/job_outcome.h"
#include "workers/executors/tofu/provider_source.h"
#include "workers/executors/tofu/room.h"
#include "workers/executors/tofu/variable_check.h"
#include "workers/executors/tofu/workspace.h"
#include "workers/file_lock.h"
#include "workers/plan/changes.h"
#include "workers/runner/job_dir.h"
#include "workers/sandbox/sandbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum {
    HOLD_POLL_MICROSECONDS = 10000
};

typedef struct {
    Executor base;
    const TofuSettings *settings;
    TofuHost host;
    GPtrArray *member_pass_env;
    char *jobs;
    char *salvage;
    char *locks;
    WorkspaceCache *cache;
    Pool *pool;
    Launcher *launcher;     /* guarded by `lock` */
    int busy;               /* atomic: jobs that are being set up or run */
    int initializing;       /* atomic: busy jobs that wait for a workspace */
    int holds;              /* atomic: uncommitted stops, which hold back all results */
    int sandbox_proven;     /* atomic */
    Fd detaching;           /* readable once detach is called */
    GMutex lock;            /* orders a cancel against the launch of its runner */
    GHashTable *unlaunched; /* attempt id -> Attempt */
} TofuExecutor;

typedef struct {
    TofuExecutor *executor;
    char *id;
    char *directory;
    Job *job; /* NULL when reattaching */
    ResultSink sink;
    bool cancelled;
    Fd ends_init; /* cancels the wait for a workspace; guarded by the executor's lock */
} Attempt;

/* Returns a shallow copy of the settings, with pass_env restricted for a member's set. */
static TofuSettings settings_for(const TofuExecutor *executor, bool member_owned)
{
    TofuSettings settings = *executor->settings;
    if (member_owned)
        settings.pass_env = executor->member_pass_env;
    return settings;
}

static Attempt *attempt_new(TofuExecutor *executor, const char *id, Job *job, ResultSink sink)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt =
        (Attempt){executor, g_strdup(id), path_join(executor->jobs, id), job, sink, false, -1};
    return attempt;
}

static void attempt_free(Attempt *attempt)
{
    g_free(attempt->id);
    g_free(attempt->directory);
    g_clear_pointer(&attempt->job, job_free);
    g_free(attempt);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)

static bool is_called_off(void *data)
{
    const Attempt *attempt = data;
    LOCK_BLOCK(&attempt->executor->lock);
    return attempt->cancelled || process_cancelled(attempt->executor->detaching);
}

/* The caller must hold the executor's lock. */
static void call_off(Attempt *attempt)
{
    attempt->cancelled = true;
    if (attempt->ends_init >= 0)
        eventfd_write(attempt->ends_init, 1);
}

static char *wait_for_workspace(Attempt *attempt, const WorkspaceRequest *request, GError **error)
{
    const TofuExecutor *executor = attempt->executor;
    g_auto(Fd) turn = -1;
    if (executor->host.shares_home) {
        turn = file_lock_take(executor->locks, bundle_digest(request->template), is_called_off,
                              attempt, error);
        if (turn < 0)
            return NULL;
    }
    int cancel_fd = attempt->ends_init >= 0 ? attempt->ends_init : executor->detaching;
    return workspace_get(executor->cache, request, cancel_fd, error);
}

static char *get_workspace(Attempt *attempt, const WorkspaceRequest *request, GError **error)
{
    TofuExecutor *executor = attempt->executor;
    g_mutex_lock(&executor->lock);
    attempt->ends_init = eventfd(attempt->cancelled, EFD_CLOEXEC);
    g_mutex_unlock(&executor->lock);
    g_atomic_int_inc(&executor->initializing);
    char *workspace = wait_for_workspace(attempt, request, error);
    g_atomic_int_add(&executor->initializing, -1);
    LOCK_BLOCK(&executor->lock);
    fd_close(&attempt->ends_init);
    return workspace;
}

/* Fills the job's directory, and returns its environment. */
static char **set_up(Attempt *attempt, const TfState *prior, GError **error)
{
    TofuExecutor *executor = attempt->executor;
    const Job *job = attempt->job;
    TofuSettings settings = settings_for(executor, job->member_owned);
    Preparation preparation = {job->template, job->registry_template, .lock = job->provider_lock};
    Bundle *template = provider_source_choose(&settings, &preparation);
    WorkspaceRequest request = {&settings, template, job->provider_lock,
                                prior ? prior->providers : NULL, job->state_lock};
    g_autofree char *workspace = get_workspace(attempt, &request, error);
    const TofuHost *host = &executor->host;
    /* The keys are fetched after the init, which can take minutes of their lifetime. */
    g_autoptr(JobKeys) keys =
        workspace ? host->fetch_keys(host->source, job, is_called_off, attempt, error) : NULL;
    g_autofree char *home = path_join(attempt->directory, JOB_HOME_DIR);
    g_autofree char *private = workspace_private_providers(executor->cache, template);
    const char *const readable[] = {workspace, workspace_cache_providers(executor->cache), private,
                                    host->ca_file, NULL};
    JobContents contents = {job, template, prior, keys, readable};
    if (!keys || !files_make_dir(home, error) || !job_dir_make_temp(attempt->directory, error) ||
        !job_files_write(attempt->directory, &contents, executor->settings, error))
        return NULL;
    g_autofree char *cli_config = path_join(workspace, WORKSPACE_CLI_CONFIG);
    g_autofree char *data = path_join(workspace, WORKSPACE_DATA_DIR);
    char **env = tofu_environment(&settings, home, cli_config, data);
    /* Go programs that each take every core spend a tenth of their time on idle threads. */
    guint share = g_get_num_processors() / (guint)g_atomic_int_get(&executor->busy);
    g_autofree char *cores = g_strdup_printf("%u", MAX(share, 1));
    env = g_environ_setenv(env, "GOMAXPROCS", cores, FALSE);
    JSON_EACH_FIELD (name, value, keys->env)
        env = g_environ_setenv(env, name, json_string_value(value), TRUE);
    return env;
}

/* Waits for the runner and collects its result. Returns NULL if the executor detaches first. */
static JobResult *await_runner(const Attempt *attempt, bool is_ours)
{
    if (!job_dir_wait(attempt->directory, attempt->executor->detaching))
        return NULL;

    const TofuExecutor *executor = attempt->executor;
    Opa opa = {&executor->settings->opa, &executor->settings->sandbox, attempt->directory,
               executor->detaching};
    JobResult *result =
        job_outcome_collect(attempt->directory, attempt->id, executor->salvage, &opa);
    /* If a runner that this process launched did not start tofu, retrying would loop forever. */
    if (is_ours && result->outcome == JOB_NOT_STARTED) {
        g_autofree char *path = path_join(attempt->directory, JOB_RUNNER_LOG);
        g_autofree char *log = text_read_file(path, MAX_REASON_BYTES, NULL);
        result->outcome = JOB_FAILED;
        result->message = g_strconcat("The job's runner ended before it started tofu. ", log, NULL);
    }
    return result;
}

/* Returns the placeholder plan for a destroy of an empty state, which needs no tofu. */
static GBytes *empty_plan(void)
{
    static const char text[] = "nothing to destroy";
    return g_bytes_new_static(text, sizeof text - 1);
}

/* The result of a job that needs no tofu, or else NULL. */
static JobResult *foregone_result(const Job *job, const TfState *prior)
{
    bool nothing_to_do = job->kind == JOB_DESTROY && (!prior || prior->resource_count == 0);
    g_autoptr(GBytes) empty = empty_plan();
    if (job->plan && g_bytes_equal(job->plan, empty) != nothing_to_do)
        return job_result_new(job->attempt_id, JOB_LAPSED, PLAN_IS_STALE);
    if (!nothing_to_do)
        return NULL;
    if (job->mode == MODE_RUN)
        return job_result_new(job->attempt_id, JOB_SUCCEEDED, "nothing to destroy");
    g_autoptr(json_t) none = json_array();
    JobResult *result = changes_result(job->attempt_id, job->mode, none, NULL, job->secrets);
    result->plan = job->mode == MODE_PREVIEW ? g_steal_pointer(&empty) : NULL;
    return result;
}

static JobResult *run_job(Attempt *attempt)
{
    TofuExecutor *executor = attempt->executor;
    const Job *job = attempt->job;
    g_autoptr(GError) error = NULL;
    g_autofree char *state =
        job->state ? provider_source_align_state(job->state, job->provider_lock) : NULL;
    g_autoptr(TfState) prior = state ? tfstate_parse(state, &error) : NULL;
    g_autoptr(JobResult) foregone = error ? NULL : foregone_result(job, prior);
    g_auto(GStrv) env = error || foregone ? NULL : set_up(attempt, prior, &error);

    g_mutex_lock(&executor->lock);
    g_hash_table_remove(executor->unlaunched, attempt->id);
    bool held_back = attempt->cancelled || process_cancelled(executor->detaching);
    if (env && !held_back)
        job_dir_launch(executor->launcher, attempt->directory, env, &error);
    g_mutex_unlock(&executor->lock);
    /* The job's directory has it now, and the job may run for hours. */
    g_clear_pointer(&attempt->job->state, g_free);

    if (held_back)
        return job_result_new(attempt->id, JOB_NOT_STARTED, NULL);
    if (error && error_kind(error) == ERR_THROTTLED)
        return job_result_throttled(attempt->id, error,
                                    job->timeout ? job->timeout : executor->settings->timeout);
    if (error)
        return job_result_new(attempt->id, JOB_FAILED, error->message);
    return foregone ? g_steal_pointer(&foregone) : await_runner(attempt, true);
}

static void work_on(void *data)
{
    g_autoptr(Attempt) attempt = data;
    g_atomic_int_inc(&attempt->executor->busy);
    g_autoptr(JobResult) result = attempt->job ? run_job(attempt) : await_runner(attempt, false);
    g_atomic_int_add(&attempt->executor->busy, -1);
    while (g_atomic_int_get(&attempt->executor->holds) > 0)
        g_usleep(HOLD_POLL_MICROSECONDS);
    if (result && !process_cancelled(attempt->executor->detaching))
        attempt->sink.deliver(attempt->sink.receiver, g_steal_pointer(&result));
}

static void start(Executor *self, Job *job, ResultSink sink)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    Attempt *attempt = attempt_new(executor, job->attempt_id, job, sink);
    g_mutex_lock(&executor->lock);
    g_hash_table_insert(executor->unlaunched, attempt->id, attempt);
    g_mutex_unlock(&executor->lock);
    pool_submit(executor->pool, work_on, attempt);
}

static void reattach(Executor *self, const char *attempt_id, Job *job, ResultSink sink)
{
    g_clear_pointer(&job, job_free); /* the job's directory has all that is needed */
    TofuExecutor *executor = (TofuExecutor *)self;
    pool_submit(executor->pool, work_on, attempt_new(executor, attempt_id, NULL, sink));
}

static void cancel(Executor *self, const char *attempt_id)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    g_autofree char *directory = path_join(executor->jobs, attempt_id);
    LOCK_BLOCK(&executor->lock);
    Attempt *attempt = g_hash_table_lookup(executor->unlaunched, attempt_id);
    if (attempt)
        call_off(attempt);
    else
        job_dir_interrupt(directory);
}

static bool make_room(Executor *self, const GPtrArray *attempt_ids, int cancel_fd)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    if (!room_is_short(executor->jobs))
        return false;
    g_atomic_int_inc(&executor->holds);
    FOR_EACH (const char, id, attempt_ids)
        cancel(self, id);
    room_await(executor->jobs, attempt_ids, cancel_fd);
    return true;
}

static void resume_results(Executor *self)
{
    g_atomic_int_add(&((TofuExecutor *)self)->holds, -1);
}

static void remove_directory(void *directory)
{
    job_dir_remove(directory);
    g_free(directory);
}

static void release(Executor *self, const char *attempt_id)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    pool_submit(executor->pool, remove_directory, path_join(executor->jobs, attempt_id));
}

static void sweep(Executor *self, const GPtrArray *live)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    workspace_cache_sweep(executor->cache);
    /* Abandoned jobs give up their disk space here, since reattaching them needs a commit first. */
    room_take_from_abandoned(executor->jobs);
    g_autoptr(GPtrArray) names = files_list(executor->jobs, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (!strings_contain(live, names->pdata[i]))
            release(self, names->pdata[i]);
}

static void detach(Executor *self)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    eventfd_write(executor->detaching, 1);
    g_mutex_lock(&executor->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, executor->unlaunched);
    for (gpointer attempt = NULL; g_hash_table_iter_next(&iterator, NULL, &attempt);)
        call_off(attempt);
    g_mutex_unlock(&executor->lock);
    g_clear_pointer(&executor->pool, pool_free);
}

/* Only success is remembered, so that mending the machine needs no restart. */
static bool prove_sandbox(TofuExecutor *executor, GError **error)
{
    if (g_atomic_int_get(&executor->sandbox_proven))
        return true;
    if (!sandbox_check(&executor->settings->sandbox, error))
        return false;
    g_atomic_int_set(&executor->sandbox_proven, true);
    return true;
}

static char *prepare(Executor *self, const Preparation *preparation, int cancel_fd, GError **error)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    if (!prove_sandbox(executor, error))
        return NULL;
    TofuSettings settings = settings_for(executor, preparation->member_owned);
    WorkspaceRequest request = {&settings, provider_source_choose(&settings, preparation),
                                .lock = preparation->lock};
    g_autofree char *workspace = workspace_get(executor->cache, &request, cancel_fd, error);
    if (!workspace)
        return NULL;
    g_autofree char *path = path_join(workspace, TOFU_LOCK_FILE);
    return request.lock ? g_strdup(request.lock) : text_read_file(path, MAX_CONFIG_BYTES, error);
}

static bool check_variables(Executor *self, const VariableCheck *check, int cancel_fd,
                            GError **error)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    const char *staging = workspace_cache_staging(executor->cache, error);
    TofuSettings settings = settings_for(executor, check->member_owned);
    return staging && variable_check_run(&settings, staging, check, cancel_fd, error);
}

static char *live_log(Executor *self, const char *attempt_id)
{
    g_autofree char *directory = path_join(((TofuExecutor *)self)->jobs, attempt_id);
    return job_outcome_log(directory);
}

static int count_initializing(Executor *self)
{
    return g_atomic_int_get(&((TofuExecutor *)self)->initializing);
}

static void tofu_free(Executor *self)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    detach(self);
    launcher_free(executor->launcher);
    workspace_cache_free(executor->cache);
    g_hash_table_unref(executor->unlaunched);
    g_mutex_clear(&executor->lock);
    fd_close(&executor->detaching);
    g_ptr_array_unref(executor->member_pass_env);
    g_free(executor->jobs);
    g_free(executor->salvage);
    g_free(executor->locks);
    g_free(executor);
}

Executor *tofu_executor_new_hosted(const char *home, const TofuSettings *settings, int workers,
                                   TofuHost host)
{
    g_autofree char *cache = path_join(home, "cache");
    TofuExecutor *executor = g_new(TofuExecutor, 1);
    *executor = (TofuExecutor){
        .base = {.name = "tofu",
                 .capacity = workers,
                 .capacity_setting = "'workers' in config.yaml, or STACKFAN_WORKERS,",
                 .runs_tofu = true,
                 .start = start,
                 .reattach = reattach,
                 .cancel = cancel,
                 .release = release,
                 .sweep = sweep,
                 .detach = detach,
                 .prepare = prepare,
                 .check_variables = check_variables,
                 .make_room = make_room,
                 .resume_results = resume_results,
                 .live_log = live_log,
                 .initializing = count_initializing,
                 .free = tofu_free},
        .settings = settings,
        .host = host,
        .member_pass_env = tofu_member_pass_env(settings),
        .jobs = path_join(home, JOBS_DIR),
        .salvage = path_join(home, SALVAGE_DIR),
        .locks = path_join(cache, "locks"),
        .cache = workspace_cache_new(cache, settings),
        /* Each slot can have a job and the previous job's clean-up queued. */
        .pool = pool_new(workers, 2 * MAX_WORKERS),
        .launcher = launcher_new(tofu_environment(settings, "/", "", "")),
        .detaching = eventfd(0, EFD_CLOEXEC),
        .unlaunched = index_new(),
    };
    g_mutex_init(&executor->lock);
    return &executor->base;
}

static JobKeys *fetch_from_cloud(void *cloud, const Job *job, bool (*gave_up)(void *data),
                                 void *data, GError **error)
{
    return job_keys_fetch(cloud, job, gave_up, data, error);
}

Executor *tofu_executor_new(const char *home, const TofuSettings *settings, int workers,
                            Cloud *cloud)
{
    TofuHost host = {fetch_from_cloud, cloud, .ca_file = cloud->settings->huawei.ca_file};
    return tofu_executor_new_hosted(home, settings, workers, host);
}

static Executor *create(const ExecutorSetup *setup, const void *settings G_GNUC_UNUSED)
{
    return tofu_executor_new(setup->home, setup->tofu, setup->workers, setup->cloud);
}

/* The home reads the 'tofu' section itself, because other executors and the services use it too. */
const ExecutorType TOFU_EXECUTOR = {"tofu", .create = create};
