/* The interface between the engine and whatever runs jobs, here or elsewhere. */
#pragma once

#include "workers/job.h"

/* Receives, from any thread, the one result of a start or reattach. It takes the result. */
typedef struct {
    void (*deliver)(void *receiver, JobResult *result);
    void *receiver;
} ResultSink;

/* For a caller that waits for the result. Borrows the queue. */
ResultSink result_sink_for_queue(GAsyncQueue *results);

/* A request to check values against a module that holds only variable blocks. */
typedef struct {
    const Bundle *declarations;
    const json_t *values; /* {NAME: {"value": HCL source}} */
    const GPtrArray *secrets;
    bool member_owned; /* as for a Job */
} VariableCheck;

/* A request to prove that a template initializes. The fields are as for a Job. */
typedef struct {
    Bundle *template;
    Bundle *registry_template;
    const char *lock; /* to keep to; NULL to choose providers afresh */
    bool member_owned;
} Preparation;

typedef struct Executor Executor;

/* Members marked optional may be NULL. */
struct Executor {
    const char *name;
    int capacity;                 /* jobs at once */
    const char *capacity_setting; /* optional: where the user sets that */
    bool keeps_state_elsewhere;   /* a job's state is only a record of where the real one is */
    bool runs_tofu;               /* itself, so it can use private providers and encrypted values */
    const char *caveat;           /* optional: told to the user on every operation */
    bool configured;              /* config.yaml sets it up, so doctor checks it for the home */
    const char *unavailable;      /* optional: why this process can run none of its jobs */

    /* The engine's calls. They do not wait for the job. */
    void (*start)(Executor *self, Job *job, ResultSink sink); /* takes the job */
    /* Picks up an attempt that an earlier process may have started. Takes the job, which is the
       same again, or NULL if it cannot be rebuilt. */
    void (*reattach)(Executor *self, const char *attempt_id, Job *job, ResultSink sink);
    /* Optional. Asks a job to stop and save its state. Safe to repeat. */
    void (*cancel)(Executor *self, const char *attempt_id);
    /* Optional. Gives up a job that still waits for room, as JOB_NOT_STARTED. */
    void (*withdraw)(Executor *self, const char *attempt_id);
    /* Optional. The attempt's result is committed, so its files may go. */
    void (*release)(Executor *self, const char *attempt_id);
    /* Optional. Releases every attempt that is not in `live`. Called before any start. */
    void (*sweep)(Executor *self, const GPtrArray *live);
    /* Optional. Leaves running jobs running, for a later reattach; no result follows. */
    void (*detach)(Executor *self);

    /* The services' calls, all optional. They block, and give up when `cancel_fd` is readable. */
    /* Refuses a template that it could never run. Quick. */
    bool (*accepts)(Executor *self, const Bundle *template, GError **error);
    /* Returns the provider lock. */
    char *(*prepare)(Executor *self, const Preparation *preparation, int cancel_fd, GError **error);
    bool (*check_variables)(Executor *self, const VariableCheck *check, int cancel_fd,
                            GError **error);
    /* For a stop that the disk has no room to commit: interrupts the attempts, and waits until
       there is room or their files have gone. If it returns true, no result is delivered until
       `resume_results`, so that the stop is committed first. With room, it does nothing. */
    bool (*make_room)(Executor *self, const GPtrArray *attempt_ids, int cancel_fd);
    void (*resume_results)(Executor *self);
    /* The log so far of a running attempt, or NULL. */
    char *(*live_log)(Executor *self, const char *attempt_id);

    /* What an attempt is waiting for, or NULL. Quick. */
    char *(*obstacle)(Executor *self, const char *attempt_id);
    /* How many attempts wait for an init, and so have not begun. Quick. */
    int (*initializing)(Executor *self);

    /* Adds what doctor should report; see support/checklist.h. */
    void (*diagnose)(Executor *self, json_t *checks, int cancel_fd);

    void (*free)(Executor *self);
};

/* Looks in a list of executors. NULL if none has that name. */
Executor *executor_find(const GPtrArray *executors, const char *name);
/* Fails if it is unavailable. */
bool executor_check(const Executor *executor, GError **error);
void executor_free(Executor *executor);
