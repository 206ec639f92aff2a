/* The interface between the engine and whatever runs jobs, here or elsewhere. */
#pragma once

#include "workers/job.h"

/* Receives the one result of a start or reattach, on any thread. `deliver` owns the result. */
typedef struct {
    void (*deliver)(void *receiver, JobResult *result);
    void *receiver;
} ResultSink;

/* Returns a sink that pushes onto `results`, for a caller that waits. Borrows the queue. */
ResultSink result_sink_for_queue(GAsyncQueue *results);

/* A request to check values against a module that holds only variable blocks. */
typedef struct {
    const Bundle *declarations;
    const json_t *values; /* {NAME: {"value": HCL source}} */
    const GPtrArray *secrets;
    bool member_owned; /* a member's or a guest's, which gets no pass_env */
    const char *engine;
} VariableCheck;

/* A request to prove that a template initializes. The fields are as for a Job. */
typedef struct {
    Bundle *template;
    Bundle *registry_template;
    const char *lock; /* the provider lock to obey; NULL to choose providers afresh */
    bool member_owned;
    const char *engine;
    const char *variables; /* for what tofu evaluates early; may be NULL */
    const GPtrArray *secrets;
    bool upgrade;          /* the template's own lock file is not obeyed */
    char **engine_version; /* if not NULL, gets a text such as "OpenTofu 1.11.5", or NULL */
    const char *tofu_only; /* a file that the engine must be able to read; see Template */
} Preparation;

/* A request to have tofu forget resources in a state, or give them another address. */
typedef struct {
    const char *state;
    const char *engine;
    const json_t *remove; /* addresses; or NULL, and then the next two are set */
    const char *from;
    const char *to;
} StateEdit;

typedef struct Executor Executor;

/* Members marked optional may be NULL. */
struct Executor {
    const char *name;
    int capacity;                 /* the most jobs that can run at once */
    int memory_mib;               /* optional: the budget for the jobs that run at once */
    const char *capacity_setting; /* optional: where the user sets `capacity` */
    bool keeps_state_elsewhere;   /* a job's state is only a record of where the real one is */
    bool runs_tofu;               /* jobs may use private providers and encrypted values */
    const char *caveat;           /* optional: told to the user on every operation */
    bool configured;              /* config.yaml sets the executor up, so doctor checks it */
    const char *unavailable;      /* optional: why this process can run none of its jobs */

    /* The engine calls the functions below. They do not wait for the job. */
    void (*start)(Executor *self, Job *job, ResultSink sink); /* takes ownership of `job` */
    /* Picks up an attempt that an earlier process may have started. Takes ownership of `job`, which
       is the original job rebuilt, or NULL if it cannot be rebuilt. */
    void (*reattach)(Executor *self, const char *attempt_id, Job *job, ResultSink sink);
    /* Optional. Whether `reattach` might be what starts the attempt. Returns quickly. */
    bool (*reattach_may_start)(Executor *self, const char *attempt_id);
    /* Optional. Asks a job to stop and save its state. Safe to repeat. */
    void (*cancel)(Executor *self, const char *attempt_id);
    /* Optional. Ends a job that is still waiting for capacity, as JOB_NOT_STARTED. */
    void (*withdraw)(Executor *self, const char *attempt_id);
    /* Optional. The same, and also for a job that is being set up, such as by an init. One that may
       have begun to change things runs on. */
    void (*recall)(Executor *self, const char *attempt_id);
    /* Optional. Called once the attempt's result is committed, so that its files can be removed. */
    void (*release)(Executor *self, const char *attempt_id);
    /* Optional. Releases every attempt that is not in `live`. Called before any start. */
    void (*sweep)(Executor *self, const GPtrArray *live);
    /* Optional. Leaves running jobs running, for a later reattach; no result follows. */
    void (*detach)(Executor *self);

    /* Services call these optional functions, which block but give up once `cancel_fd` is
       readable. */
    /* Refuses a template that this executor could never run. Returns quickly. */
    bool (*accepts)(Executor *self, const Bundle *template, GError **error);
    /* Returns the provider lock. It is the given one, unless that was made by another kind of
     * engine. */
    char *(*prepare)(Executor *self, const Preparation *preparation, int cancel_fd, GError **error);
    bool (*check_variables)(Executor *self, const VariableCheck *check, int cancel_fd,
                            GError **error);
    /* Returns the new state. Reaches no cloud. */
    char *(*edit_state)(Executor *self, const StateEdit *edit, int cancel_fd, GError **error);
    /* Returns the version that a new revision would record for the engine, or "" if it has none. */
    char *(*engine_version)(Executor *self, const char *name, int cancel_fd, GError **error);
    /* Frees disk space so that a stop can be committed: interrupts the attempts, and waits until
       there is room or their files are gone. If it returns true, results are held back until
       `resume_results`, so that the stop is committed first. Does nothing if there is room. */
    bool (*make_room)(Executor *self, const GPtrArray *attempt_ids, int cancel_fd);
    void (*resume_results)(Executor *self);
    /* Returns the log so far of a running attempt, or NULL. */
    char *(*live_log)(Executor *self, const char *attempt_id);

    /* Describes what an attempt is waiting for, or returns NULL. Returns quickly. */
    char *(*obstacle)(Executor *self, const char *attempt_id);
    /* Counts the attempts that have not begun because they wait for an init. Returns quickly. */
    int (*initializing)(Executor *self);

    /* Adds what doctor should report; see support/checklist.h. */
    void (*diagnose)(Executor *self, json_t *checks, int cancel_fd);

    void (*free)(Executor *self);

    struct HeldExecutor *held; /* belongs to workers/job_hold.c */
};

/* Returns NULL if no executor in the list has that name. */
Executor *executor_find(const GPtrArray *executors, const char *name);
/* Fails if the executor is unavailable. */
bool executor_check(const Executor *executor, GError **error);
void executor_free(Executor *executor);
