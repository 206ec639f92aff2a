#include "workers/executor.h"

#include "support/bounds.h"

static void reattach(Executor *self G_GNUC_UNUSED, const char *attempt_id, ResultSink sink)
{
    sink.deliver(sink.receiver,
                 job_result_new(attempt_id, JOB_SUCCEEDED, "noop executor: nothing was deployed"));
}

static void start(Executor *self, Job *job, ResultSink sink)
{
    reattach(self, job->attempt_id, sink);
    job_free(job);
}

static void noop_free(Executor *self)
{
    g_free(self);
}

Executor *noop_executor_new(void)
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
