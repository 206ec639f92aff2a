/* What goes into an executor, and what comes out. */
#pragma once

#include "accounts/credentials.h"
#include "support/bundle.h"
#include "support/private_paths.h"
#include "workers/plan/tfstate.h"

typedef enum {
    JOB_APPLY,
    JOB_DESTROY,
} JobKind;

typedef enum {
    MODE_RUN,
    /* These two change nothing. They never return a state, and never end as JOB_LOST. */
    MODE_PREVIEW, /* what running it would change, and a plan to do exactly that */
    MODE_DRIFT,   /* what was changed or deleted outside, and would be put right by running it */
} JobMode;

typedef struct {
    char *attempt_id; /* stored before the job starts; the key for all later calls */
    JobKind kind;
    JobMode mode;
    /* From a preview of the same job on the same state, or NULL. A run applies exactly that, and a
       preview may show it again in place of planning. */
    GBytes *plan;
    json_t *hooks;     /* to judge a preview's plan; see hooks.h. May be NULL */
    bool itemized;     /* a preview is to return items too */
    bool member_owned; /* it must get nothing of the operator's, such as passed variables */
    char *stack_name;
    KeyRequest *target; /* its account and region; the agency is NULL for the configured one */
    Bundle *template;
    Bundle *registry_template; /* see Template; may be NULL */
    char *provider_lock;
    char *variables; /* as a .tfvars text */
    /* Further values, as accounts/huawei/kms.h has them, each with its variable's "name". NULL
       unless there are some, or the state holds earlier ones. */
    json_t *encrypted;
    GPtrArray *secrets; /* texts that must appear in no log, event or message */
    char *state;        /* NULL if there is none */
    char *state_lock;   /* the provider lock under which the state was written, if known */
    int timeout;        /* seconds; 0 for the executor's default */
} Job;

typedef enum {
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_TIMED_OUT,
    JOB_STOPPED,     /* cancelled, with its state saved */
    JOB_LOST,        /* the outcome is unknown: resources may be untracked */
    JOB_NOT_STARTED, /* it certainly did nothing, and may be tried again */
    JOB_LAPSED,      /* it did nothing, as its plan no longer holds */
} JobOutcome;

typedef struct {
    char *attempt_id;
    JobOutcome outcome;
    char *message;  /* what changed, or what went wrong */
    bool touched;   /* it began to change a resource */
    bool reshaped;  /* it may have moved, forgotten or imported a resource */
    TfState *state; /* NULL if the prior state still holds */
    char *log;      /* NULL if nothing ran */
    json_t *events; /* in RFS's StackEvent form, oldest first */
    /* Of a preview or drift check that succeeded: [{"address", "type", "action", "attributes":
           [{"name", "before", "after"}]}], sorted, with secrets masked. docs/reference/changes.md
       has the details. */
    json_t *changes;
    json_t *items;    /* see tofu/plan_items.h */
    json_t *warnings; /* texts, from the hooks that objected but let it pass */
    bool blocked;     /* it failed because of a hook */
    GBytes *plan;     /* of a preview that succeeded */
    int patience;     /* if throttling kept it from starting: seconds for which to try again */
} JobResult;

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

JobResult *job_result_new(const char *attempt_id, JobOutcome outcome, const char *message);
/* The engine starts such a job again, and counts no failure until `timeout` has passed. */
JobResult *job_result_throttled(const char *attempt_id, const GError *error, int timeout);
void job_result_free(JobResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobResult, job_result_free)
