/* The enumerations that records hold, their names in the store and the API, and the legal
   transitions. Each NAMES table is indexed by its enum and ends with NULL. */
#pragma once

#include <stdbool.h>

typedef enum {
    SELF_MANAGED,
    SERVICE_MANAGED,
} PermissionModel;
extern const char *const PERMISSION_MODEL_NAMES[];

typedef enum {
    ACTION_CREATE,
    ACTION_UPDATE,
    ACTION_DEPLOY,
    ACTION_DELETE,
    ACTION_REDEPLOY, /* a retry of any of the first three, or work that RFS has no action for */
} Action;
extern const char *const ACTION_NAMES[];

typedef enum {
    OPERATION_RUNS,
    /* These two only read: they block nothing, never cancel, and leave instances' statuses alone.
     */
    OPERATION_PREVIEWS,
    OPERATION_CHECKS_DRIFT,
} OperationMode;
extern const char *const OPERATION_MODE_NAMES[];

/* What an unfinished operation waits for. */
typedef enum {
    HOLD_NONE,
    HOLD_PLANS,
    HOLD_APPROVAL,
    HOLD_BAKE,
    HOLD_HEALTH,
    HOLD_GATE,
    HOLD_RESUME,
} Hold;
extern const char *const HOLD_NAMES[];
bool hold_needs_a_person(Hold hold);

typedef enum {
    OPERATION_QUEUED,
    OPERATION_RUNNING,
    OPERATION_STOPPING,
    OPERATION_COMPLETE,
    OPERATION_FAILED,
    OPERATION_STOPPED,
    OPERATION_STOP_FAILED,
} OperationStatus;
extern const char *const OPERATION_STATUS_NAMES[];

typedef enum {
    INSTANCE_WAITING,
    INSTANCE_RUNNING,
    INSTANCE_COMPLETE,
    INSTANCE_FAILED,
    INSTANCE_CANCELLED,
    INSTANCE_INOPERABLE,
} InstanceStatus;
extern const char *const INSTANCE_STATUS_NAMES[];

/* How an instance's last job ended. */
typedef enum {
    LAST_JOB_NONE,
    LAST_JOB_SUCCEEDED,
    LAST_JOB_FAILED,
    LAST_JOB_STOPPED,
    LAST_JOB_LOST,
} LastJob;
extern const char *const LAST_JOB_NAMES[];

/* What a person has done to a stack's state since its last deployment. */
typedef enum {
    HAND_EDIT_NONE,
    HAND_EDIT_CHANGED,
    HAND_EDIT_RESHAPED, /* a resource has left the state, or has another address */
} HandEdit;
extern const char *const HAND_EDIT_NAMES[];

typedef enum {
    TASK_WAITING,
    TASK_RUNNING,
    TASK_COMPLETE,
    TASK_FAILED,
    TASK_CANCELLED,
    TASK_SKIPPED,
    TASK_UNCHANGED,
    TASK_STATUS_COUNT,
} TaskStatus;
extern const char *const TASK_STATUS_NAMES[];

typedef enum {
    STEP_MAIN, /* the apply or destroy that the operation asks for */
    STEP_ROLLBACK,
    STEP_CHECK, /* runs before the main step, and makes a plan for hooks to judge */
} TaskStep;
extern const char *const TASK_STEP_NAMES[];

/* RFS's stack statuses, which Stackfan works out from a stack's last task. */
typedef enum {
    STACK_CREATED,
    STACK_DEPLOYED,
    STACK_ROLLED_BACK,
    STACK_DEPLOYMENT_FAILED,
    STACK_ROLLBACK_FAILED,
    STACK_DELETION_FAILED,
    STACK_DEPLOYING,
    STACK_ROLLING_BACK,
    STACK_DELETING,
} StackStatus;
extern const char *const STACK_STATUS_NAMES[];
bool stack_status_is_busy(StackStatus status);
bool stack_status_is_failure(StackStatus status);

typedef enum {
    PLAN_CREATING,
    PLAN_FAILED,
    PLAN_AVAILABLE,
    PLAN_APPLYING,
    PLAN_APPLIED,
} PlanStatus;
extern const char *const PLAN_STATUS_NAMES[];

typedef enum {
    REVISION_PROPOSED, /* its request has not been approved */
    REVISION_ACCEPTED,
    REVISION_WITHDRAWN, /* it was rolled back, or reached no instance */
} RevisionStatus;
extern const char *const REVISION_STATUS_NAMES[];

typedef enum {
    CREDENTIAL_KEY,
    CREDENTIAL_USER,
} CredentialKind;
extern const char *const CREDENTIAL_KIND_NAMES[];

/* Why a task was skipped, or, for CAUSE_INOPERABLE, also why it failed. Other failures have a
   digest of their message as their cause. */
#define CAUSE_SUSPENDED "suspended"
#define CAUSE_MISSING "missing"
#define CAUSE_DEPARTED "departed"
#define CAUSE_INOPERABLE "inoperable"
#define CAUSE_SUPERSEDED "superseded"
#define CAUSE_DELETED "deleted"
#define CAUSE_WAITING "waiting"
#define CAUSE_LAPSED "lapsed"
#define CAUSE_RESHAPED "reshaped"
#define CAUSE_UNDEPLOYED "undeployed"
#define CAUSE_BUSY "busy"
#define CAUSE_MOVED "moved"
#define CAUSE_OUTDATED "outdated"
#define CAUSE_DENIED "denied"
#define CAUSE_DELETING "deleting"
#define CAUSE_STAGED "staged"
#define CAUSE_ADOPTED "adopted"
#define CAUSE_HOME "home"
#define CAUSE_DEFERRED "deferred"
#define CAUSE_REGION_DISABLED "region_disabled"
#define CAUSE_FROZEN "frozen"
#define CAUSE_EXEMPT "exempt"
#define CAUSE_CHECKED_OUT "checked_out"
#define CAUSE_HELD_BACK "held_back" /* it must follow an instance that has one of those three */

/* Whether the cause, which may be NULL, is CAUSE_FROZEN, CAUSE_EXEMPT or CAUSE_CHECKED_OUT. */
bool cause_is_restriction(const char *cause);
/* The same, or CAUSE_HELD_BACK. Such a task's work is caught up later. */
bool cause_postpones(const char *cause);

/* Part of the message of an operation that fails at a wave in which no instance has the change. */
#define PROVED_NOTHING "has proved nothing"

/* The index of `name` in a NAMES table, or `fallback` if `name` is NULL or not there. */
int enum_from_name(const char *const *names, const char *name, int fallback);

bool operation_is_finished(OperationStatus status);
bool task_is_finished(TaskStatus status);
bool task_may_move(TaskStatus from, TaskStatus to);
