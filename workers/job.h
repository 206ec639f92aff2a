/* The jobs that executors take, and the results that they return. */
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
    /* The modes below change nothing. They never return a state, and never end as JOB_LOST. */
    MODE_PREVIEW, /* reports what a run would change, and saves a plan to do exactly that */
    MODE_DRIFT,   /* reports outside changes and deletions that a run would put right */
} JobMode;

/* What the job's binary must share with the one that its revision recorded. */
typedef enum {
    MATCH_NOTHING,
    MATCH_PROGRAM,         /* OpenTofu or Terraform */
    MATCH_VERSION_AT_HOME, /* a node, which has binaries of its own, need only match the program */
    MATCH_VERSION,
} EngineMatch;

typedef struct {
    char *attempt_id; /* stored before the job starts; the key for all later calls */
    JobKind kind;
    JobMode mode;
    /* The plan from a preview of the same job on the same state, or NULL. A run applies exactly
       this plan, and a preview may show it again instead of planning. */
    GBytes *plan;
    json_t *only;      /* addresses for tofu's -target, or NULL */
    json_t *replace;   /* the same for -replace */
    json_t *hooks;     /* the hooks that judge a preview's plan, or NULL; see hooks.h */
    bool itemized;     /* a preview must also fill in JobResult's `items` */
    bool member_owned; /* a member's job, which gets nothing of the operator's, such as pass_env */
    char *stack_name;
    KeyRequest *target; /* the account and region; a NULL agency means the configured one */
    Bundle *template;
    Bundle *registry_template; /* see Template; may be NULL */
    char *provider_lock;
    char *engine;         /* a name in tofu.engines; NULL for the default binary */
    char *engine_version; /* as "OpenTofu 1.11.5", or only the program's name; NULL if not known */
    EngineMatch engine_match;
    char *place;     /* a text that all jobs of one set, account and region share; may be NULL */
    char *variables; /* as a .tfvars text */
    /* Encrypted values in the form of accounts/huawei/kms.h, each with its variable's "name". NULL
       unless the job has such values, or the state holds earlier ones. */
    json_t *encrypted;
    GPtrArray *secrets;   /* texts that must appear in no log, event or message */
    char *state;          /* NULL if there is none */
    char *state_lock;     /* the provider lock under which the state was written, if known */
    int timeout;          /* seconds; 0 for the executor's default */
    int memory_limit_mib; /* 0 for none */
} Job;

typedef enum {
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_TIMED_OUT,   /* interrupted at its limit of time or memory */
    JOB_STOPPED,     /* cancelled, with its state saved */
    JOB_LOST,        /* the outcome is unknown: resources may be untracked */
    JOB_NOT_STARTED, /* the job certainly did nothing, and may be tried again */
    JOB_LAPSED,      /* the job did nothing, as its plan no longer holds */
} JobOutcome;

typedef struct {
    char *attempt_id;
    JobOutcome outcome;
    char *message;  /* what changed, or what went wrong */
    bool touched;   /* the job began to change a resource */
    bool reshaped;  /* the job may have moved, forgotten or imported a resource */
    TfState *state; /* NULL if the prior state still holds */
    char *log;      /* NULL if nothing ran */
    json_t *events; /* in RFS's StackEvent form, oldest first */
    /* A successful preview or drift check sets this to [{"address", "type", "action", "attributes":
       [{"name", "before", "after"}]}], sorted and with secrets masked, except under
       CHANGES_ORIGINAL. docs/reference/changes.md has the details. */
    json_t *changes;
    json_t *items;    /* see tofu/plan_items.h */
    json_t *warnings; /* messages from hooks that objected without blocking */
    bool blocked;     /* a hook made the job fail */
    bool no_region; /* it failed before anything ran, as its keys were refused with ERR_NO_REGION */
    GBytes *plan;   /* the saved plan of a successful preview */
    int patience;   /* seconds to keep retrying, if throttling kept the job from starting */
    int peak_mib;   /* the most memory that the job was seen to use; 0 if it was not measured */
} JobResult;

/* Whether the job plans for a caller who may not deploy. */
bool job_is_guests(const Job *job);
/* Whether the job runs without the operator's pass_env. */
bool job_is_restricted(const Job *job);

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

JobResult *job_result_new(const char *attempt_id, JobOutcome outcome, const char *message);
/* The engine restarts a throttled job, and counts no failure for `timeout` seconds. */
JobResult *job_result_throttled(const char *attempt_id, const GError *error, int timeout);
void job_result_free(JobResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobResult, job_result_free)
