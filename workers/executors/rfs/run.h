/* One job on its way through RFS: a chain of callbacks on the cloud's loop. Each link asks for one
   more with run_call or run_wait, or ends the run. Nothing of it is stored, since all that a later
   process needs is in the job and in the remote stack. */
#pragma once

#include "workers/executors/rfs/executor.h"

typedef struct Run Run;

/* What the executor and its runs share. */
typedef struct {
    const RfsSettings *settings;
    Cloud *cloud;
    GHashTable *runs; /* attempt id -> Run, until it has reported */
    GMutex lock;
    bool detached; /* under the lock */
} Runs;

typedef void (*RunStep)(Run *run);
typedef void (*RunAnswer)(Run *run, const HuaweiReply *reply);
typedef void (*RunListed)(Run *run, const json_t *items);

/* See planning.h. */
typedef struct {
    RunStep look;
    RunListed done;
    int sendings;
    bool created; /* or it may have */
    GError *refusal;
} Planning;

struct Run {
    Runs *runs;
    Job *job;
    ResultSink sink;
    bool reattached;
    bool reported; /* so the next callback only frees it */
    bool changing; /* a call that changes something awaits its answer */
    bool stopped;  /* during that call, whose effect the clean-up must see */
    gint64 deadline;
    gint64 waiting_since;
    Credentials *credentials;
    int calls_without_keys; /* in a row */
    RunStep next_step;
    RunAnswer next_answer;

    char *stack_name; /* the job's, or a scratch stack's */
    json_t *record;   /* see record.h */
    json_t *stack;    /* its metadata as last seen; NULL if there is no such stack */
    GString *log;

    /* The request that changes the stack. */
    int sendings;
    bool maybe_sent;
    bool unanswered;
    bool accepted;
    bool seen_working;
    int unchanged_looks;
    char *stamp_before; /* the stack's update_time and status when it was sent */
    char *deployment_id;
    GError *refusal; /* of the last sending */

    Planning planning;
    /* Set once something may be left to delete. When this run ends, another starts there. */
    RunStep cleanup;
    JobResult *verdict; /* in that other run: the job's result, which it delivers */

    json_t *events; /* newest first */
    GError *unread; /* why some of the outcome could not be fetched */
};

/* Takes the job. From any thread; `first` runs on the loop. */
void run_launch(Runs *runs, Job *job, ResultSink sink, bool reattached, RunStep first);

typedef struct {
    const char *method; /* NULL for GET */
    const char *path;   /* after the stack's own; NULL for the collection of stacks */
    json_t *query;      /* these two are taken */
    json_t *body;
    const char *list; /* the key of a paged list */
    bool (*is_past_end)(const json_t *item, size_t index, void *run);
} RunCall;

void run_call(Run *run, RunCall call, RunAnswer answer);
/* Pauses for longer the longer the run has waited. Ends it if its time is up. */
void run_wait(Run *run, RunStep step);
/* Whether asking again may help. */
bool run_error_passes(const GError *error);
/* Whether it was the keys that could not be renewed, and not for long yet. */
bool run_keys_may_return(const Run *run, const HuaweiReply *reply);
/* Whether RFS itself says that there is no such thing. */
bool run_found_nothing(const HuaweiReply *reply);
/* Whether RFS refuses as it does when an earlier sending, or someone else, got there first. */
bool run_may_have_raced(const HuaweiReply *reply);
G_GNUC_PRINTF(2, 3) void run_log(Run *run, const char *format, ...);

/* Delivers the result, with the log and the record, and frees the run. Takes the result. */
void run_end(Run *run, JobResult *result);
/* Ends it before the outcome is known. */
void run_give_up(Run *run, JobOutcome outcome, const char *message);
/* The same from outside the chain, which frees the run at its next link. */
void run_cancel(Run *run);
/* Gives up for an error. Throttling before anything was sent is no failure: the engine starts the
   job again. */
void run_fail(Run *run, const GError *error);
/* Ends a clean-up. `trouble` is NULL, or why something may be left; the result then says so. */
void run_end_cleanup(Run *run, const char *trouble);
/* The job's secrets and its keys. */
GPtrArray *run_secrets(const Run *run);
