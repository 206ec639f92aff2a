#include "workers/health.h"

#include "accounts/source_command.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/pool.h"
#include "support/process.h"

#include <sys/eventfd.h>

#define INSTANCES_FILE "instances"

enum {
    MAX_RUNNING = 16
};

struct HealthChecks {
    GHashTable *commands;
    Pool *pool;
    Fd closing;
};

typedef struct {
    HealthChecks *checks;
    char *id;
    const SourceCommand *command; /* NULL if config.yaml no longer defines the check */
    json_t *env;
    char *instances;
    ResultSink sink;
} Run;

HealthChecks *health_checks_new(GHashTable *commands)
{
    HealthChecks checks = {commands, pool_new(MAX_RUNNING, POOL_NO_LIMIT), eventfd(0, EFD_CLOEXEC)};
    return g_memdup2(&checks, sizeof checks);
}

void health_checks_free(HealthChecks *checks)
{
    eventfd_write(checks->closing, 1);
    pool_free(checks->pool);
    fd_close(&checks->closing);
    g_free(checks);
}

static bool passes(const Run *run, GError **error)
{
    if (!run->command)
        return fail(error, ERR_INVALID, "config.yaml no longer has it under health_checks");
    g_autoptr(TempDir) directory = temp_dir_new(g_get_tmp_dir(), "stackfan-health", error);
    if (!directory || !files_write(directory, INSTANCES_FILE, run->instances, error))
        return false;
    g_autofree char *path = path_join(directory, INSTANCES_FILE);
    json_put_text(run->env, "STACKFAN_INSTANCES_FILE", path);
    g_autofree char *output =
        source_command_run(run->command, run->env, MAX_LOG_HEAD_BYTES, run->checks->closing, error);
    return output != NULL;
}

static void work(void *data)
{
    g_autofree Run *run = data;
    g_autoptr(GError) error = NULL;
    bool healthy = passes(run, &error);
    if (!process_cancelled(run->checks->closing))
        run->sink.deliver(run->sink.receiver,
                          job_result_new(run->id, healthy ? JOB_SUCCEEDED : JOB_FAILED,
                                         healthy ? NULL : error->message));
    g_free(run->id);
    g_free(run->instances);
    json_decref(run->env);
}

void health_checks_start(HealthChecks *checks, const HealthCheck *check, ResultSink sink)
{
    Run run = {checks,
               g_strdup(check->id),
               g_hash_table_lookup(checks->commands, check->name),
               json_deep_copy(check->env),
               g_strdup(check->instances),
               sink};
    pool_submit(checks->pool, work, g_memdup2(&run, sizeof run));
}
