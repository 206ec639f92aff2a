#include "workers/job_hold.h"

#include "support/list.h"
#include "support/lock.h"

typedef struct HeldExecutor {
    JobHold *hold;
    Executor *executor;
    Executor own; /* a copy, for its functions */
} HeldExecutor;

typedef struct {
    Executor *executor;
    Job *job;
    ResultSink sink;
    guint64 number;
    bool reattaches;
    bool was_refused;
} Waiting;

struct JobHold {
    GPtrArray *executors; /* HeldExecutor */
    void (*wake)(void *data);
    void *data;

    GMutex lock;        /* guards what follows, and orders a job's release against its cancel */
    GPtrArray *waiting; /* the oldest first */
    guint64 count;
    char *obstacle;
};

static void waiting_free(Waiting *waiting)
{
    g_clear_pointer(&waiting->job, job_free);
    g_free(waiting);
}

static void add(Waiting waiting)
{
    JobHold *hold = waiting.executor->held->hold;
    g_mutex_lock(&hold->lock);
    waiting.number = ++hold->count;
    g_ptr_array_add(hold->waiting, g_memdup2(&waiting, sizeof waiting));
    g_mutex_unlock(&hold->lock);
    hold->wake(hold->data);
}

/* The caller must hold the lock, as for the next function. */
static Waiting *find(const JobHold *hold, const char *attempt_id)
{
    FOR_EACH (Waiting, waiting, hold->waiting)
        if (g_str_equal(waiting->job->attempt_id, attempt_id))
            return waiting;
    return NULL;
}

/* Only its executor knows what became of a job that is reattached, so that is always passed on. */
static void end_wait(JobHold *hold, Waiting *waiting, bool starts)
{
    Executor *executor = waiting->executor;
    const Executor *own = &executor->held->own;
    g_autofree char *id = g_strdup(waiting->job->attempt_id);
    if (waiting->reattaches)
        own->reattach(executor, id, g_steal_pointer(&waiting->job), waiting->sink);
    else if (starts)
        own->start(executor, g_steal_pointer(&waiting->job), waiting->sink);
    else
        waiting->sink.deliver(waiting->sink.receiver, job_result_new(id, JOB_NOT_STARTED, NULL));
    g_ptr_array_remove(hold->waiting, waiting);
}

static void start(Executor *self, Job *job, ResultSink sink)
{
    if (job->mode == MODE_RUN)
        add((Waiting){self, job, .sink = sink});
    else
        self->held->own.start(self, job, sink);
}

static void reattach(Executor *self, const char *attempt_id, Job *job, ResultSink sink)
{
    if (job && job->mode == MODE_RUN && self->reattach_may_start &&
        self->reattach_may_start(self, attempt_id))
        add((Waiting){self, job, sink, .reattaches = true});
    else
        self->held->own.reattach(self, attempt_id, job, sink);
}

/* `own` is the executor's cancel, withdraw or recall, and may be NULL. */
static void call_off(Executor *self, const char *attempt_id,
                     void (*own)(Executor *self, const char *attempt_id))
{
    JobHold *hold = self->held->hold;
    LOCK_BLOCK(&hold->lock);
    Waiting *waiting = find(hold, attempt_id);
    bool executor_has_it = !waiting || waiting->reattaches;
    if (waiting && (own || !waiting->reattaches))
        end_wait(hold, waiting, false);
    if (executor_has_it && own)
        own(self, attempt_id);
}

static void cancel(Executor *self, const char *attempt_id)
{
    call_off(self, attempt_id, self->held->own.cancel);
}

static void withdraw(Executor *self, const char *attempt_id)
{
    call_off(self, attempt_id, self->held->own.withdraw);
}

static void recall(Executor *self, const char *attempt_id)
{
    call_off(self, attempt_id, self->held->own.recall);
}

static void detach(Executor *self)
{
    JobHold *hold = self->held->hold;
    g_mutex_lock(&hold->lock);
    g_ptr_array_set_size(hold->waiting, 0);
    g_mutex_unlock(&hold->lock);
    if (self->held->own.detach)
        self->held->own.detach(self);
}

static char *obstacle(Executor *self, const char *attempt_id)
{
    JobHold *hold = self->held->hold;
    LOCK_BLOCK(&hold->lock);
    if (find(hold, attempt_id))
        return g_strdup(hold->obstacle);
    return self->held->own.obstacle ? self->held->own.obstacle(self, attempt_id) : NULL;
}

/* A server that stops need not wait for these. */
static int initializing(Executor *self)
{
    JobHold *hold = self->held->hold;
    int count = self->held->own.initializing ? self->held->own.initializing(self) : 0;
    LOCK_BLOCK(&hold->lock);
    FOR_EACH (const Waiting, waiting, hold->waiting)
        count += waiting->executor == self;
    return count;
}

JobHold *job_hold_new(const GPtrArray *executors, void (*wake)(void *data), void *data)
{
    JobHold *hold = g_new(JobHold, 1);
    *hold = (JobHold){list_new(g_free), wake, data, .waiting = list_new(waiting_free)};
    g_mutex_init(&hold->lock);
    FOR_EACH (Executor, executor, executors) {
        executor->held =
            g_memdup2(&(HeldExecutor){hold, executor, *executor}, sizeof(HeldExecutor));
        g_ptr_array_add(hold->executors, executor->held);
        executor->start = start;
        executor->reattach = reattach;
        executor->cancel = cancel;
        executor->withdraw = withdraw;
        executor->recall = recall;
        executor->detach = detach;
        executor->obstacle = obstacle;
        executor->initializing = initializing;
    }
    return hold;
}

void job_hold_free(JobHold *hold)
{
    FOR_EACH (const HeldExecutor, held, hold->executors)
        *held->executor = held->own;
    g_ptr_array_unref(hold->executors);
    g_ptr_array_unref(hold->waiting);
    g_mutex_clear(&hold->lock);
    g_free(hold->obstacle);
    g_free(hold);
}

guint64 job_hold_mark(JobHold *hold)
{
    LOCK_BLOCK(&hold->lock);
    return hold->count;
}

void job_hold_release(JobHold *hold, guint64 mark)
{
    LOCK_BLOCK(&hold->lock);
    g_clear_pointer(&hold->obstacle, g_free);
    for (Waiting *first = NULL;
         hold->waiting->len > 0 && (first = hold->waiting->pdata[0])->number <= mark;)
        end_wait(hold, first, !first->was_refused);
}

void job_hold_refuse(JobHold *hold, const char *obstacle)
{
    LOCK_BLOCK(&hold->lock);
    string_replace(&hold->obstacle, obstacle);
    FOR_EACH (Waiting, waiting, hold->waiting)
        waiting->was_refused = true;
}
