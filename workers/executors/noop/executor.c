#include "workers/executor.h"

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
