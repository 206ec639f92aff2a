/* What the store holds. A record owns its strings and JSON. Times are Unix milliseconds. */
#pragma once

#include "accounts/credentials.h"
#include "accounts/identity.h"
#include "model/kinds.h"
#include "model/phase.h"
#include "support/clock.h"
#include "support/json.h"

/* A row's key. 0 means none. */
typedef gint64 Id;

/* Where an instance is. Borrowed strings. */
typedef struct {
    const char *account_id;
    const char *region;
} Place;

typedef enum {
    SET_OF_INSTANCES,
    SET_OF_ONE_STACK, /* it carries a stand-alone stack, and the routes for sets do not show it */
} SetKind;

typedef struct {
    Id id;
    char *uuid;
    char *owner_id;
    bool member_owned; /* its owner is not the management account */
    char *name;
    char *first_name; /* the name that it was created with; NULL unless it has been renamed */
    SetKind kind;
    char *stack_region; /* of a stand-alone stack; else NULL */
    char *description;
    char *stack_description;
    PermissionModel permission_model;
    json_t *agencies; /* RFS's three agency fields, by name */
    bool parallel_operations;
    bool auto_rollback;
    char *executor;
    int job_timeout; /* seconds; 0 for the configured default */
    json_t *preferences;
    json_t *scope; /* see targeting/scope.h */
    /* The API's approval, separate_approver, promote, waves, rollback_on_failure, auto_deploy and
       manifest. For a stand-alone stack, its enable_deletion_protection and agencies. */
    json_t *policy;
    json_t *auto_deployer; /* who turned auto-deploy on; see service/access/actor.h */
    int latest_revision;
    int promoted_revision;
    int cleared_revision; /* the newest that has no stage left to pass; or 0 */
    bool restored;        /* restored from a backup, and nobody has yet let automation go on */
    bool busy;            /* an operation that deploys is unfinished */
    gint64 create_time;
    gint64 update_time;
    char *damage; /* only set in a list: why the set cannot be read, and so must not be acted on */
} StackSet;

/* Names a revision within its set; 0 means none. Users see the numbers from 1. A revision that only
   a preview proposes, or whose request was rejected, has a private, negative number instead. */
typedef int RevisionNumber;

static inline bool revision_number_is_public(RevisionNumber number)
{
    return number > 0;
}

static inline bool revision_number_is_private(RevisionNumber number)
{
    return number < 0;
}

/* Immutable. */
typedef struct {
    Id id;
    RevisionNumber number;
    char *template_digest;
    json_t *variables;      /* see template/variables.h */
    json_t *variable_texts; /* as in template/sent_texts.h, or NULL */
    char *provider_lock;
    json_t *rules_and_dependencies; /* {"rules", "dependencies"}, or NULL; see targeting/rules.h */
    char *engine;                   /* a name in tofu.engines; NULL for the default binary */
    char *engine_version;    /* as when it was made, such as "OpenTofu 1.11.5"; may be NULL */
    bool engine_is_presumed; /* to be that of the set's revisions that recorded no version */
} Revision;

/* Returns the recorded version, or else "OpenTofu" if that made the lock, or else NULL. */
const char *revision_engine_version(const Revision *revision);
/* Whether two such texts may name one binary. */
bool engine_versions_agree(const char *a, const char *b);
/* False if the names differ, or the versions are known to. */
bool revisions_share_engine(const Revision *a, const Revision *b);

/* What has become of a revision. */
typedef struct {
    RevisionStatus status;
    bool cleared; /* it has no stage left to pass */
    bool promoted;
} RevisionState;

/* What one stack was given. Immutable. */
typedef struct {
    Id id;
    Id revision_id;
    char *hash; /* keyed; equal when a job would get the same, whatever the revision's number */
    json_t *overrides;
    json_t *builtins;    /* the stackfan_* values that the template declares */
    json_t *rule_values; /* NULL if there are none */
    json_t
        *upstream_values; /* from other sets' outputs. NULL until the engine has looked them up */
    char *own_hash;       /* the hash without upstream_values */
} Inputs;

/* Identifies inputs without their values. All fields are zero if there are no inputs. */
typedef struct {
    char hash[65];
    int revision; /* its number */
} InputsMark;

typedef struct {
    Id id;
    char *uuid;
    int resource_count;
    Id attempted_inputs_id;
    Id good_inputs_id;
    Id state_inputs_id; /* the inputs that last wrote the state, which a destroy uses */
    bool last_attempt_ok;
    bool reshaped;           /* resources were moved, forgotten or imported since the good inputs */
    char *good_hash;         /* the hash of the good inputs, if any */
    int good_revision;       /* the revision of the good inputs */
    char *good_own_hash;     /* the own_hash of the good inputs */
    bool drifted;            /* the last check found drift, and nothing was deployed since */
    bool deleting;           /* a destroy has run, and has not finished the deletion */
    bool adopted;            /* its state was pushed, and it has not counted as deployed since */
    int changed_revision;    /* the revision with which its good inputs last changed in content */
    gint64 drift_check_time; /* of the last check that succeeded */
    Id failed_check_id;      /* the operation of its last drift check, if that failed; else 0 */
    gint64 failed_check_time;
    Id finding_id;     /* the operation of its last successful check, if that found drift; else 0 */
    Id known_drift_id; /* the same, for drift that is ignored */
    HandEdit hand_edit;
} Stack;

/* A template that a stack has had. */
typedef struct {
    int revision;
    char *template_digest;
    bool reshaped; /* the next template moved, forgot or imported a resource */
} HistoryStep;

typedef struct {
    Id id;
    char *account_id;
    char *region;
    char *account_name;
    char *units; /* the OU ids from the root down, joined by '/', as last seen in scope */
    json_t *overrides;
    json_t *override_texts; /* like a Revision's variable_texts */
    char *placement;        /* see targeting/reconciliation.h; may be NULL */
    bool dormant;           /* last skipped for an inactive account, or to wait for another set */
    bool unsettled;         /* the last change that was asked of it has not succeeded */
    bool region_disabled;   /* its last job was skipped, as the account lacked the region */
    InstanceStatus status;
    char *status_message;
    Id latest_operation_id;
    char *latest_operation_uuid;
    Id changed_by; /* the newest operation that changed the stack or the overrides */
    LastJob
        last_job; /* of the last job that ran and could change it, whatever was cancelled since */
    Id last_job_operation_id;
    Id failed_operation_id;   /* the operation whose failure here has not been put right; or 0 */
    bool failed_to_reapply;   /* that operation was a redeploy or a repair */
    Id deployed_operation_id; /* the operation that gave it its good inputs; 0 if not known */
    Id catch_up_id; /* the operation that is still to reach it; see lifecycle/catch_up.h */
    /* Its status and latest operation before it was last shown as waiting or running: */
    InstanceStatus status_before;
    Id operation_before;
    gint64 create_time;
    gint64 update_time;
    Stack stack;
    char *damage; /* only set in a list: why the overrides cannot be read */
} Instance;

typedef struct {
    Id id;
    char *uuid;
    Id set_id;
    OperationKind kind;
    OperationKind subject; /* the kind that a preview plans; otherwise equal to `kind` */
    Phase phase;
    Phase paused_in;      /* the phase to resume */
    char *status_message; /* why it waits, fails or has ended */
    json_t *notices;
    json_t *targets;
    json_t *preferences;
    json_t *agencies;
    char *caller_id;
    CallIdentity identity;
    char *requester;    /* "PRINCIPAL@ACCOUNT", like the approver */
    char *approver;     /* the last person to approve */
    char *reason;       /* that the requester gave; may be NULL */
    json_t *provenance; /* the API's Provenance; may be NULL */
    json_t *actor;      /* whose rights it runs under; see service/access/actor.h */
    char *engine_id;    /* the engine that last took it on */
    char *schedule;     /* the name of the schedule that started it */
    char *plan_name;    /* set if it is an execution plan */
    char *plan_description;
    json_t *upstream; /* names of the sets that it depends on; may be NULL */
    gint64 create_time;
    gint64 update_time;

    /* The request's options: */
    bool skip_unchanged;
    bool force;
    bool rollback_on_failure;
    Id breaks_freezes; /* it may break the freezes with ids up to this one */
    bool partial;      /* it applies only the "target" addresses, and so deploys no revision */
    bool replaces;     /* it replaces the resources at the "replace" addresses */

    /* See lifecycle/catch_up.h: */
    bool catches_up;
    bool needs_approval;  /* whatever its set says; see catch_up_mark */
    Id held_by;           /* the restriction that stopped it at a wave; -1 if that had just ended */
    gint64 catch_up_time; /* no sooner does auto-deploy try its failed joiners again */

    /* What the operation proposes for its set, and what has come of the proposal: */
    int revision;          /* the revision that it deploys; 0 if it has no single one */
    int base_revision;     /* the set's latest, before the request */
    int proposed_revision; /* to become the latest; or 0 */
    /* An object with the optional keys "targets" (a list of deployment_targets), "override_texts"
       and, for a deletion, "scope" (the scope before it). A review's preview has "set", with the
       settings to plan under, and a change of guards has "policy" and "auto_deployer". The lists
       "replace" and "target" hold addresses. May be NULL. */
    json_t *proposal;
    bool accepted;  /* the proposal has been written */
    bool repeats;   /* it retries a request whose instances and scope have been written */
    bool overtaken; /* before it was accepted, another request changed overrides that it rests on */
    bool reached;   /* it has run a job in some instance, or moved one to its revision */
    bool withdrawn; /* it reached no instance, so the set has gone back to the base revision */

    /* Other operations' uuids: */
    char *retry_of;
    char *origin;  /* the operation that this one previews or follows up */
    char *preview; /* the preview whose saved plans it applies */
    char *follow_up;
    char *review; /* the uuid of the review that it plans for, or whose plans it uses */

    char *waves;    /* JSON text, as in model/guards.h; NULL if it has none */
    bool own_waves; /* a request gave the waves, or asked for none */
    Id change_id;   /* see model/changes.h */
    int wave;       /* the present wave, from 0; -1 until waves are assigned */
    bool waves_done;
    gint64 bake_end;
} Operation;

/* Bits that say whether the set's scope and an operation's targets cover an account. */
enum {
    COVERED_BY_SCOPE = 1,
    COVERED_BY_TARGETS = 2,
};

/* An operation's tasks in one region. */
typedef struct {
    char *region;
    int total;
    int counts[TASK_STATUS_COUNT];
} RegionTally;

/* Bits that say what a task's failed attempts have left behind. */
enum {
    RETRY_TOUCHED = 1,   /* one of them began to change a resource */
    RETRY_WAS_EMPTY = 2, /* the stack had no resources before the first */
    RETRY_REPLANS = 4,   /* the state has changed, so the approved plan no longer applies */
};

/* What an instance and its stack say of the last attempt. */
typedef struct {
    bool is_known;
    bool was_ok;
    Id inputs_id;
    Id changed_by;
} AttemptMark;

typedef struct {
    Id id;
    Id operation_id;
    char *account_id;
    char *region;
    char *account_name;
    char *units;
    char *placement;    /* the account's placement at the request; may be NULL */
    unsigned coverage;  /* the account's COVERED_ bits at the request */
    Id inputs_id;       /* 0 if the account has left */
    Id asked_inputs_id; /* as requested, before today's rules and outputs were put in */
    Id as_of; /* the operation that first asked for this work, which its retries inherit */
    TaskStatus status;
    TaskStep step;
    char *attempt_id; /* while running */
    char
        *inactivity; /* why its account was not active at the request, so that it must be skipped */
    char *cause;     /* of a finished task's result, as a CAUSE_ text; may be NULL */
    char *failure_group; /* equal for failures that are alike, and have no cause of their own */
    char *reason;
    char *deviation;  /* says what the review that its rollout names did not show; may be NULL */
    bool rolled_back; /* it failed, and the stack is as it was before */
    int finish_order; /* 1 for the operation's first finished task */
    gint64 start_time;
    gint64 end_time;
    int wave;               /* -1 if it has none */
    gint64 throttled_since; /* monotonic, and not stored */
    int retries;            /* failed attempts that were, or are to be, followed by another */
    unsigned retry_marks;   /* RETRY_ bits */
    gint64 retry_time;      /* if not 0, it is running but has no job, and waits until then */
    gint64 retry_due;       /* the same, but monotonic and not stored */
    AttemptMark before;     /* as the present job found it; not stored */
} Task;

/* Returns the single "cause" of the API and the store: `inactivity`, `cause` or `failure_group`. */
const char *task_public_cause(const Task *task);
/* The reverse of task_public_cause. The task's status must be set. Takes ownership of `text`. */
void task_set_public_cause(Task *task, char *text);

/* What a preview or drift check found for one task. */
typedef struct {
    Id task_id;
    char *inputs_hash;
    char *state_mark; /* see stacks_state_mark */
    char *shape;      /* equal where the changes are alike; NULL if there are none */
    bool destructive;
    json_t *changes;
    bool is_approvable; /* true even with no saved plan, if the executor plans nothing */
    GBytes *saved_plan;
    json_t *items; /* this and `warnings` are as in a JobResult */
    json_t *warnings;
} Plan;

typedef struct {
    int changing;
    int destructive;
    int reviewed; /* those of the changing that the operation's review showed */
} PlanCounts;

typedef struct {
    Id id;
    Id set_id;
    char *name;
    json_t *definition; /* the API's cron, rate, time_zone, task and operation_preferences */
    json_t *creator;    /* see service/access/actor.h */
    gint64 create_time;
    gint64 next_time;
    gint64 last_time;
    char *last_operation;
    char *last_error;
    char *damage; /* only set in a list: why the schedule cannot be read */
} Schedule;

/* A stored template, or a private hook, module or provider. */
typedef struct {
    Id id;
    char *uuid;
    char *kind;
    char *account_id;
    char *region; /* "" if the item belongs to the whole account */
    char *name;
    char *description;
    json_t *settings; /* the settings of its kind, under the API's names */
    gint64 create_time;
    gint64 update_time;
} CatalogItem;

/* Immutable. */
typedef struct {
    Id id;
    char *name;
    char *description;
    json_t *details; /* the fields depend on the item's kind */
    char *digest;    /* of its files; NULL if it has none */
    gint64 create_time;
} CatalogVersion;

/* How a key or user proves who it is. Its id and names are those of its Principal. */
typedef struct {
    Id id;
    CredentialKind kind;
    char *name; /* for a key, the access key */
    char *account_id;
    char *secret; /* a secret key, or a password's hash */
    char *description;
    gint64 revoke_time;
} Credential;

/* One line of the audit log. Any text but the first four may be NULL. */
typedef struct {
    Id id;
    gint64 time;
    char *principal;
    char *action;
    char *resource;
    char *source;
    char *account_id;
    char *call_identity;
    char *request_id;
    char *result;
    char *detail; /* what a write made, or an error's code */
    char *note;   /* what an auditor should know about the request */
    char *reason;
    char *operation; /* the uuid of the operation that the request named, or else of one it made */
    json_t *changes; /* see service/views/differences.h */
    json_t *provenance;   /* the API's Provenance */
    bool of_organization; /* its set is SERVICE_MANAGED; not filled in by a list */
} AuditEntry;

/* The Place of an instance or task. */
#define PLACE_OF(record) ((Place){(record)->account_id, (record)->region})

/* Merges a job's values. Later ones win: the set's, rules, outputs, overrides and built-ins. */
json_t *inputs_values(const Revision *revision, const Inputs *inputs);
/* Returns the traits of the operation's kind or, for a preview, of the kind that it plans. */
const KindTraits *operation_traits(const Operation *operation);
OperationMode operation_mode(const Operation *operation);
bool operation_only_reads(const Operation *operation);
/* Whether it is one of the previews that make up a review. */
bool operation_plans_for_review(const Operation *operation);
Action operation_action(const Operation *operation);
OperationStatus operation_status(const Operation *operation);
/* Whether accepting the operation adds its targets to the set's scope, or takes them out. */
bool operation_changes_scope(const Operation *operation);
/* Returns a list of every deployment_targets that its request gave. */
json_t *operation_all_targets(const Operation *operation);
/* Returns the operation's waves as JSON, or NULL if it has none. */
json_t *operation_waves(const Operation *operation);
/* Encodes waves as operations and changes hold them. Returns NULL if there are none. */
char *waves_text(const json_t *waves);
/* The API's `kind`. */
const char *operation_label(const Operation *operation);

#define INSTANCE_STACK_PREFIX "StackSet-"
/* Returns the name that RFS gives an instance's stack. */
char *stack_name(const Stack *stack);
/* Returns the request for the keys with which the set reaches `place`. Borrows both arguments. */
KeyRequest stack_set_target(const StackSet *set, Place place);

/* These two convert between a chain of OU ids and the text that records hold. */
char *units_join(const GPtrArray *chain);
GPtrArray *units_split(const char *units);

void stack_set_free(StackSet *set);
void revision_free(Revision *revision);
void inputs_free(Inputs *inputs);
void instance_free(Instance *instance);
void operation_free(Operation *operation);
void region_tally_free(RegionTally *tally);
void task_free(Task *task);
void plan_free(Plan *plan);
void schedule_free(Schedule *schedule);
void catalog_item_free(CatalogItem *item);
void catalog_version_free(CatalogVersion *version);
void credential_free(Credential *credential);
void audit_entry_free(AuditEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CatalogItem, catalog_item_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CatalogVersion, catalog_version_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credential, credential_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AuditEntry, audit_entry_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackSet, stack_set_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revision, revision_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Instance, instance_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operation, operation_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

/* The sum of a list of RegionTally. Its region is NULL. */
RegionTally region_tally_sum(const GPtrArray *tallies);
