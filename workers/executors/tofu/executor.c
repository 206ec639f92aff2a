#include "workers/executors/tofu/executor.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/pool.h"
#include "support/process.h"
#include "support/template_layout.h"
#include "support/text.h"
#include "workers/executor_type.h"
#include "workers/executors/tofu/alias.h"
#include "workers/executors/tofu/aws_profile.h"
#include "workers/executors/tofu/job_files.h"
#include "workers/executors/tofu/job_fronts.h"
#include "workers/executors/tofu/job_outcome.h"
#include "workers/executors/tofu/layout.h"
#include "workers/executors/tofu/provider_source.h"
#include "workers/executors/tofu/registry_hosts.h"
#include "workers/executors/tofu/room.h"
#include "workers/executors/tofu/state_edit.h"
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
    char *versions;
    char *aliases;
    WorkspaceCache *cache;
    Pool *pool;
    Launcher *launcher;     /* guarded by `lock` */
    int busy;               /* atomic: jobs that are being set up or run */
    int initializing;       /* atomic: busy jobs that wait for a workspace or a schema */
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
    Fd ends_init; /* cancels the wait for a workspace or a schema; guarded by the executor's lock */
    char *alias;  /* see alias.h; may be NULL */
    Renewal *renewal; /* NULL unless the job runs on renewable keys */
} Attempt;

/* How one set's tofu is run. */
typedef struct {
    TofuSettings settings; /* a shallow copy, with the set's binary and pass_env */
    EngineVersion version;
} Engine;

static bool engine_for(const TofuExecutor *executor, const char *name, bool is_restricted,
                       int cancel_fd, Engine *engine, GError **error)
{
    engine->settings = *executor->settings;
    if (is_restricted)
        engine->settings.pass_env = executor->member_pass_env;
    return tofu_choose_engine(&engine->settings, name, error) &&
           engine_identify(&engine->settings, executor->versions, cancel_fd, &engine->version,
                           error);
}

static Attempt *attempt_new(TofuExecutor *executor, const char *id, Job *job, ResultSink sink)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){executor, g_strdup(id), path_join(executor->jobs, id),
                         job,      sink,         .ends_init = -1};
    return attempt;
}

static void attempt_free(Attempt *attempt)
{
    g_clear_pointer(&attempt->renewal, renewal_stop);
    g_free(attempt->id);
    g_free(attempt->alias);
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

/* Returns the descriptor that cancels the set-up, until end_init. */
static int begin_init(Attempt *attempt)
{
    TofuExecutor *executor = attempt->executor;
    g_atomic_int_inc(&executor->initializing);
    LOCK_BLOCK(&executor->lock);
    attempt->ends_init = eventfd(attempt->cancelled, EFD_CLOEXEC);
    return attempt->ends_init >= 0 ? attempt->ends_init : executor->detaching;
}

static void end_init(Attempt *attempt)
{
    g_atomic_int_add(&attempt->executor->initializing, -1);
    LOCK_BLOCK(&attempt->executor->lock);
    fd_close(&attempt->ends_init);
}

static char *get_workspace(Attempt *attempt, const WorkspaceRequest *request, GError **error)
{
    const TofuExecutor *executor = attempt->executor;
    int cancel_fd = begin_init(attempt);
    bool takes_turns = executor->host.shares_home;
    g_auto(Fd) turn = takes_turns
                          ? file_lock_take(executor->locks, bundle_digest(request->template),
                                           is_called_off, attempt, error)
                          : -1;
    char *workspace =
        takes_turns && turn < 0 ? NULL : workspace_get(executor->cache, request, cancel_fd, error);
    end_init(attempt);
    return workspace;
}

static char **use_alias(Attempt *attempt, const Bundle *template, char **env)
{
    const TofuExecutor *executor = attempt->executor;
    if (!executor->settings->sandbox.enabled && attempt->job->place)
        attempt->alias = alias_take(executor->aliases, attempt->job->place, attempt->directory);
    if (!attempt->alias)
        return env;
    g_autofree char *root = template_root(template);
    g_autofree char *relative = layout_work_dir(root);
    g_autofree char *work = path_join(attempt->alias, relative);
    g_autofree char *home = path_join(attempt->alias, JOB_HOME_DIR);
    return g_environ_setenv(g_environ_setenv(env, "PWD", work, TRUE), "HOME", home, TRUE);
}

static WorkspaceRequest request_for(const Job *job, const Engine *engine)
{
    Preparation preparation = {job->template, job->registry_template, .lock = job->provider_lock};
    return (WorkspaceRequest){
        &engine->settings,           provider_source_choose(&engine->settings, &preparation),
        job->provider_lock,          .state_lock = job->state_lock,
        .version = &engine->version, .variables = job->variables,
        .secrets = job->secrets};
}

/* Fills the job's directory, and returns its environment. `plan` may be NULL. */
static char **set_up(Attempt *attempt, const Engine *engine, const TfState *prior,
                     const SavedPlan *plan, GError **error)
{
    TofuExecutor *executor = attempt->executor;
    const Job *job = attempt->job;
    const TofuSettings *settings = &engine->settings;
    WorkspaceRequest request = request_for(job, engine);
    request.state_providers = prior ? prior->providers : NULL;
    Bundle *template = request.template;
    g_autofree char *workspace = get_workspace(attempt, &request, error);
    const TofuHost *host = &executor->host;
    /* The keys are fetched after the init, which can take minutes of their lifetime. */
    g_autoptr(JobKeys) keys =
        workspace ? host->fetch_keys(host->source, job, is_called_off, attempt, error) : NULL;
    g_autofree char *home = path_join(attempt->directory, JOB_HOME_DIR);
    if (!keys || !files_make_dir(home, error) || !job_dir_make_temp(attempt->directory, error))
        return NULL;
    g_autoptr(GPtrArray) readable = strings_new();
    strings_add(readable, workspace);
    strings_add(readable, workspace_cache_providers(executor->cache));
    g_ptr_array_add(readable, workspace_private_providers(executor->cache, template));
    if (host->ca_file)
        strings_add(readable, host->ca_file);
    JobContents contents = {job, template, prior, keys, NULL, &engine->version, plan};
    g_autofree char *cli_config =
        job_fronts_write(attempt->directory, &contents, settings, executor->cache, workspace,
                         begin_init(attempt), readable);
    end_init(attempt);
    g_ptr_array_add(readable, NULL);
    contents.readable = (const char *const *)readable->pdata;
    if (!job_files_write(attempt->directory, &contents, settings, error))
        return NULL;
    g_autofree char *data = path_join(workspace, WORKSPACE_DATA_DIR);
    char **env = use_alias(attempt, template, tofu_environment(settings, home, cli_config, data));
    /* Go programs that each take every core spend a tenth of their time on idle threads. */
    guint share = g_get_num_processors() / (guint)g_atomic_int_get(&executor->busy);
    g_autofree char *cores = g_strdup_printf("%u", MAX(share, 1));
    env = g_environ_setenv(env, "GOMAXPROCS", cores, FALSE);
    JSON_EACH_FIELD (name, value, keys->env)
        env = g_environ_setenv(env, name, json_string_value(value), TRUE);
    const char *seen = settings->sandbox.enabled ? SANDBOX_OWN_BASE : attempt->directory;
    return keys->renewable ? aws_profile_select(env, seen) : env;
}

static void start_renewal(Attempt *attempt, const Job *job)
{
    const TofuHost *host = &attempt->executor->host;
    if (host->renew_keys)
        attempt->renewal = renewal_start(attempt->directory, job ? job->target : NULL,
                                         host->renew_keys, host->source);
}

/* Waits for the runner and collects its result. Returns NULL if the executor detaches first. */
static JobResult *await_runner(Attempt *attempt, bool is_ours)
{
    if (!job_dir_wait(attempt->directory, attempt->executor->detaching))
        return NULL;
    g_clear_pointer(&attempt->renewal, renewal_stop);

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

/* Returns the lock as the job's engine has it. If the other engine made it, only an init can tell
   which addresses the template spells out. */
static char *own_lock(Attempt *attempt, const Engine *engine, GError **error)
{
    const Job *job = attempt->job;
    g_autofree char *adapted = registry_adapt_lock(&engine->version, job->provider_lock);
    if (g_strcmp0(adapted, job->provider_lock) == 0)
        return g_strdup(adapted ? adapted : "");
    WorkspaceRequest request = request_for(job, engine);
    g_autofree char *workspace = get_workspace(attempt, &request, error);
    g_autofree char *path = workspace ? path_join(workspace, TOFU_LOCK_FILE) : NULL;
    return path ? text_read_file(path, MAX_CONFIG_BYTES, error) : NULL;
}

/* Gives the providers the addresses that the engine knows them by. Takes ownership of `given`. */
static TfState *adapt_prior(Attempt *attempt, const Engine *engine, TfState *given, GError **error)
{
    g_autoptr(TfState) stored = given;
    const Job *job = attempt->job;
    g_autofree char *lock = own_lock(attempt, engine, error);
    if (!lock)
        return NULL;
    g_autofree char *aligned = provider_source_align_state(job->state, lock);
    g_autofree char *state = registry_adapt_state(&engine->version, aligned, lock, job->state_lock);
    return g_str_equal(state, job->state) ? g_steal_pointer(&stored) : tfstate_parse(state, error);
}

static JobResult *lapse_if_other_engine(const Job *job, const SavedPlan *plan,
                                        const EngineVersion *version)
{
    g_autofree char *engine = saved_plan_engine(job->engine, version->text);
    if (!plan->engine || g_str_equal(plan->engine, engine))
        return NULL;
    g_autofree char *message = g_strdup_printf(
        "The plan no longer holds: it was made by the engine %s, and the job has %s.", plan->engine,
        engine);
    return job_result_new(job->attempt_id, JOB_LAPSED, message);
}

/* Returns the job's environment, or else sets *foregone or *error. */
static char **get_ready(Attempt *attempt, JobResult **foregone, GError **error)
{
    const Job *job = attempt->job;
    /* The setting may have changed since the review was asked for. */
    if (job_is_guests(job) && !attempt->executor->settings->sandbox.enabled)
        return fail_null(error, ERR_DENIED,
                         "The review's requester may not deploy, and the sandbox is now off.");
    Engine engine = {0};
    g_autoptr(TfState) stored = job->state ? tfstate_parse(job->state, error) : NULL;
    if (*error || (*foregone = foregone_result(job, stored)) ||
        !engine_for(attempt->executor, job->engine, job_is_restricted(job),
                    attempt->executor->detaching, &engine, error))
        return NULL;
    g_autoptr(TfState) prior =
        stored ? adapt_prior(attempt, &engine, g_steal_pointer(&stored), error) : NULL;
    if (*error)
        return NULL;
    g_auto(SavedPlan) plan = {0};
    if ((job->plan && !saved_plan_unpack(job->plan, &plan, error)) ||
        (*foregone = lapse_if_other_engine(job, &plan, &engine.version)) ||
        !engine_check_job(&engine.version, job, error))
        return NULL;
    return set_up(attempt, &engine, prior, job->plan ? &plan : NULL, error);
}

static JobResult *run_job(Attempt *attempt)
{
    TofuExecutor *executor = attempt->executor;
    const Job *job = attempt->job;
    g_autoptr(GError) error = NULL;
    g_autoptr(JobResult) foregone = NULL;
    g_auto(GStrv) env = get_ready(attempt, &foregone, &error);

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
    if (error) {
        JobResult *result = job_result_new(attempt->id, JOB_FAILED, error->message);
        result->no_region = error_kind(error) == ERR_NO_REGION;
        return result;
    }
    if (foregone)
        return g_steal_pointer(&foregone);
    start_renewal(attempt, job);
    return await_runner(attempt, true);
}

static void work_on(void *data)
{
    g_autoptr(Attempt) attempt = data;
    g_atomic_int_inc(&attempt->executor->busy);
    g_autoptr(JobResult) result = attempt->job ? run_job(attempt) : await_runner(attempt, false);
    g_atomic_int_add(&attempt->executor->busy, -1);
    if (result)
        alias_release(attempt->alias, attempt->directory);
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
    TofuExecutor *executor = (TofuExecutor *)self;
    Attempt *attempt = attempt_new(executor, attempt_id, NULL, sink);
    /* This cannot wait for the pool, which may now have fewer threads than there are jobs. */
    start_renewal(attempt, job);
    g_clear_pointer(&job, job_free); /* the job's directory has all else that is needed */
    pool_submit(executor->pool, work_on, attempt);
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

static void recall(Executor *self, const char *attempt_id)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    LOCK_BLOCK(&executor->lock);
    Attempt *attempt = g_hash_table_lookup(executor->unlaunched, attempt_id);
    if (attempt)
        call_off(attempt);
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
    Engine engine = {0};
    if (!prove_sandbox(executor, error) ||
        !engine_for(executor, preparation->engine, preparation->member_owned, cancel_fd, &engine,
                    error) ||
        !engine_check_files(&engine.version, preparation->tofu_only, error))
        return NULL;
    WorkspaceRequest request = {&engine.settings,
                                provider_source_choose(&engine.settings, preparation),
                                preparation->lock,
                                .version = &engine.version,
                                .variables = preparation->variables,
                                .secrets = preparation->secrets,
                                .upgrade = preparation->upgrade};
    g_autofree char *workspace = workspace_get(executor->cache, &request, cancel_fd, error);
    if (!workspace)
        return NULL;
    if (preparation->engine_version)
        string_replace(preparation->engine_version,
                       *engine.version.text ? engine.version.text : NULL);
    g_autofree char *path = path_join(workspace, TOFU_LOCK_FILE);
    g_autofree char *adapted = registry_adapt_lock(&engine.version, request.lock);
    return adapted && g_str_equal(adapted, request.lock)
               ? g_steal_pointer(&adapted)
               : text_read_file(path, MAX_CONFIG_BYTES, error);
}

static bool check_variables(Executor *self, const VariableCheck *check, int cancel_fd,
                            GError **error)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    const char *staging = workspace_cache_staging(executor->cache, error);
    Engine engine = {0};
    return staging &&
           engine_for(executor, check->engine, check->member_owned, cancel_fd, &engine, error) &&
           variable_check_run(&engine.settings, staging, check, cancel_fd, error);
}

static char *edit_state(Executor *self, const StateEdit *edit, int cancel_fd, GError **error)
{
    TofuExecutor *executor = (TofuExecutor *)self;
    const char *staging = workspace_cache_staging(executor->cache, error);
    Engine engine = {0};
    return staging && engine_for(executor, edit->engine, true, cancel_fd, &engine, error)
               ? state_edit_run(&engine.settings, staging, edit, cancel_fd, error)
               : NULL;
}

static char *engine_version(Executor *self, const char *name, int cancel_fd, GError **error)
{
    Engine engine = {0};
    return engine_for((TofuExecutor *)self, name, false, cancel_fd, &engine, error)
               ? g_strdup(engine.version.text)
               : NULL;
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
    g_free(executor->versions);
    g_free(executor->aliases);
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
                 .recall = recall,
                 .release = release,
                 .sweep = sweep,
                 .detach = detach,
                 .prepare = prepare,
                 .check_variables = check_variables,
                 .edit_state = edit_state,
                 .engine_version = engine_version,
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
        .versions = path_join(cache, "engines"),
        .aliases = path_join(cache, "places"),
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

static JobKeys *renew_from_cloud(void *cloud, const KeyRequest *target, bool (*gave_up)(void *data),
                                 void *data, GError **error)
{
    if (!target)
        return fail_null(error, ERR_CONFLICT, "the job cannot be rebuilt from the database");
    return job_keys_renew(cloud, &(Job){.target = (KeyRequest *)target}, gave_up, data, error);
}

Executor *tofu_executor_new(const char *home, const TofuSettings *settings, int workers,
                            Cloud *cloud)
{
    TofuHost host = {fetch_from_cloud, cloud,
                     .ca_file = cloud_settings_job_ca_file(cloud->settings),
                     .renew_keys = renew_from_cloud};
    return tofu_executor_new_hosted(home, settings, workers, host);
}

static Executor *create(const ExecutorSetup *setup, const void *settings G_GNUC_UNUSED)
{
    Executor *executor = tofu_executor_new(setup->home, setup->tofu, setup->workers, setup->cloud);
    executor->memory_mib = setup->memory_mib;
    return executor;
}

/* The home reads the 'tofu' section itself, because other executors and the services use it too. */
const ExecutorType TOFU_EXECUTOR = {"tofu", .create = create};
