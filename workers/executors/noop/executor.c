/* Deploys nothing: every job succeeds at once. */
#include "workers/executor_type.h"

#include "support/bounds.h"

static void reattach(Executor *self G_GNUC_UNUSED, const char *attempt_id, Job *job,
                     ResultSink sink)
{
    sink.deliver(sink.receiver,
                 job_result_new(attempt_id, JOB_SUCCEEDED, "noop executor: nothing was deployed"));
    g_clear_pointer(&job, job_free);
}

static void start(Executor *self, Job *job, ResultSink sink)
{
    reattach(self, job->attempt_id, job, sink);
}

static void noop_free(Executor *self)
{
    g_free(self);
}

static Executor *create(const ExecutorSetup *setup G_GNUC_UNUSED,
                        const void *settings G_GNUC_UNUSED)
{
    Executor *executor = g_new(Executor, 1);
    *executor = (Executor){
        .name = "noop",
        .capacity = MAX_WORKERS,
        .caveat = "This set uses the noop executor: nothing is deployed.",
        .start = start,
        .reattach = reattach,
        .free = noop_free,
    };
    return executor;
}

const ExecutorType NOOP_EXECUTOR = {"noop", .create = create};
