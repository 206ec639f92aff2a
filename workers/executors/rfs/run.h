/* One job in RFS, as a chain of callbacks on the cloud's loop. Each callback schedules the next
   with run_call or run_wait, or ends the run. A run is not stored, since all that a later process
   needs is in the job and in the remote stack. */
#pragma once

#include "workers/executors/rfs/executor.h"

typedef struct Run Run;

/* What the executor and its runs share. */
typedef struct {
    const RfsSettings *settings;
    Cloud *cloud;
    GHashTable *runs; /* attempt id -> Run, until the run has reported its result */
    GMutex lock;
    bool detached; /* guarded by `lock` */
} Runs;

typedef void (*RunStep)(Run *run);
typedef void (*RunAnswer)(Run *run, const HuaweiReply *reply);
typedef void (*RunListed)(Run *run, const json_t *items);

/* See planning.h. */
typedef struct {
    RunStep look;
    RunListed done;
    int sendings;
    bool created; /* a stack or plan was, or may have been, created */
    GError *refusal;
} Planning;

struct Run {
    Runs *runs;
    Job *job;
    ResultSink sink;
    bool reattached;
    bool reported; /* the result is reported, so the next callback only frees the run */
    bool changing; /* a call that changes something awaits its answer */
    bool stopped;  /* a stop was requested; with a clean-up, it waits for `changing` to clear */
    bool recalled; /* the change must not be sent, unless it may have been already */
    gint64 deadline;
    gint64 waiting_since;
    Credentials *credentials;
    int calls_without_keys; /* consecutive calls for which no keys could be got */
    RunStep next_step;
    RunAnswer next_answer;

    char *stack_name; /* the job's, or a scratch stack's */
    json_t *record;   /* see record.h */
    json_t *stack;    /* the stack's metadata as last read; NULL if there is no such stack */
    GString *log;

    /* The fields below track the request that changes the stack. */
    int sendings;
    bool maybe_sent;
    bool unanswered;
    bool accepted;
    bool seen_working;
    int unchanged_looks;
    char *stamp_before; /* the stack's update_time and status when the request was sent */
    char *deployment_id;
    GError *refusal; /* the error from the last send */

    Planning planning;
    /* Set once something may be left to delete. When this run ends, a clean-up run starts here. */
    RunStep cleanup;
    JobResult *held_result; /* in a clean-up run: the job's result, to deliver at the end */

    json_t *events; /* newest first */
    GError *unread; /* why some of the outcome could not be fetched */
};

/* Takes ownership of `job`. Any thread may call this; `first` runs on the loop. */
void run_launch(Runs *runs, Job *job, ResultSink sink, bool reattached, RunStep first);

typedef struct {
    const char *method; /* NULL for GET */
    const char *path;   /* appended to the stack's path; NULL for the collection of stacks */
    json_t *query;      /* run_call takes ownership of `query` and `body` */
    json_t *body;
    const char *list; /* the key of a paged list */
    bool (*is_past_end)(const json_t *item, size_t index, void *run);
} RunCall;

void run_call(Run *run, RunCall call, RunAnswer answer);
/* Runs `step` after a pause that grows with the time waited. Ends the run at its deadline. */
void run_wait(Run *run, RunStep step);
/* Whether the error is transient, so that a retry may help. */
bool run_error_is_transient(const GError *error);
/* Whether the call failed for lack of keys, and renewing them is still worth another try. */
bool run_keys_may_return(const Run *run, const HuaweiReply *reply);
/* Whether RFS itself answered that the resource does not exist. */
bool run_found_nothing(const HuaweiReply *reply);
/* Whether the refusal could mean that an earlier request, or someone else, acted first. */
bool run_may_have_raced(const HuaweiReply *reply);
G_GNUC_PRINTF(2, 3) void run_log(Run *run, const char *format, ...);

/* Takes ownership of `result`, delivers it with the log and the record, and frees the run. */
void run_end(Run *run, JobResult *result);
/* Ends the run before the outcome in RFS is known. */
void run_give_up(Run *run, JobOutcome outcome, const char *message);
/* Gives up from outside the chain of callbacks. The next callback frees the run. */
void run_cancel(Run *run);
/* Keeps a run that has not yet sent its change from doing so. */
void run_recall(Run *run);
/* Gives up because of an error. Throttling before anything was sent is not a failure: the engine
   starts the job again. */
void run_fail(Run *run, const GError *error);
/* Ends a clean-up. `trouble`, unless NULL, says why something may be left, and goes in the log. */
void run_end_cleanup(Run *run, const char *trouble);
/* Returns the job's secrets together with those of its credentials. */
GPtrArray *run_secrets(const Run *run);
