#include "model/status.h"

#include <string.h>

const char *const PERMISSION_MODEL_NAMES[] = {"SELF_MANAGED", "SERVICE_MANAGED", NULL};

const char *const ACTION_NAMES[] = {"CREATE_STACK_INSTANCES", "UPDATE_STACK_INSTANCES",
                                    "DEPLOY_STACK_SET",       "DELETE_STACK_INSTANCES",
                                    "DEPLOY_STACK_INSTANCES", NULL};

const char *const OPERATION_MODE_NAMES[] = {"run", "preview", "drift", NULL};

const char *const HOLD_NAMES[] = {"none",   "plans", "approval", "bake",
                                  "health", "gate",  "resume",   NULL};
const char *const REVISION_STATUS_NAMES[] = {"proposed", "accepted", "withdrawn", NULL};

const char *const OPERATION_STATUS_NAMES[] = {
    "QUEUE_IN_PROGRESS", "OPERATION_IN_PROGRESS", "STOP_IN_PROGRESS", "OPERATION_COMPLETE",
    "OPERATION_FAILED",  "STOP_COMPLETE",         "STOP_FAILED",      NULL};

const char *const INSTANCE_STATUS_NAMES[] = {"WAIT_IN_PROGRESS",
                                             "OPERATION_IN_PROGRESS",
                                             "OPERATION_COMPLETE",
                                             "OPERATION_FAILED",
                                             "CANCEL_COMPLETE",
                                             "INOPERABLE",
                                             NULL};

const char *const LAST_JOB_NAMES[] = {"none", "succeeded", "failed", "stopped", "lost", NULL};
const char *const HAND_EDIT_NAMES[] = {"none", "changed", "reshaped", NULL};
const char *const TASK_STATUS_NAMES[] = {"waiting",   "running", "complete",  "failed",
                                         "cancelled", "skipped", "unchanged", NULL};

const char *const TASK_STEP_NAMES[] = {"main", "rollback", "check", NULL};

const char *const STACK_STATUS_NAMES[] = {"CREATION_COMPLETE",      "DEPLOYMENT_COMPLETE",
                                          "ROLLBACK_COMPLETE",      "DEPLOYMENT_FAILED",
                                          "ROLLBACK_FAILED",        "DELETION_FAILED",
                                          "DEPLOYMENT_IN_PROGRESS", "ROLLBACK_IN_PROGRESS",
                                          "DELETION_IN_PROGRESS",   NULL};

const char *const PLAN_STATUS_NAMES[] = {"CREATION_IN_PROGRESS", "CREATION_FAILED", "AVAILABLE",
                                         "APPLY_IN_PROGRESS",    "APPLIED",         NULL};

const char *const CREDENTIAL_KIND_NAMES[] = {"key", "user", NULL};

int enum_from_name(const char *const *names, const char *name, int fallback)
{
    for (int i = 0; name && names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return fallback;
}

bool cause_is_restriction(const char *cause)
{
    static const char *const causes[] = {CAUSE_FROZEN, CAUSE_EXEMPT, CAUSE_CHECKED_OUT, NULL};
    return enum_from_name(causes, cause, -1) >= 0;
}

bool cause_postpones(const char *cause)
{
    return cause_is_restriction(cause) || (cause && strcmp(cause, CAUSE_HELD_BACK) == 0);
}

bool hold_needs_a_person(Hold hold)
{
    return hold == HOLD_APPROVAL || hold == HOLD_GATE || hold == HOLD_RESUME;
}

bool operation_is_finished(OperationStatus status)
{
    return status >= OPERATION_COMPLETE;
}

bool task_is_finished(TaskStatus status)
{
    return status >= TASK_COMPLETE;
}

bool task_may_move(TaskStatus from, TaskStatus to)
{
    if (from == TASK_WAITING)
        return to != TASK_WAITING;
    /* Running to running is the task's next step, or a fresh attempt at the same one. */
    return from == TASK_RUNNING && to != TASK_WAITING && to != TASK_UNCHANGED;
}

bool stack_status_is_busy(StackStatus status)
{
    return status >= STACK_DEPLOYING;
}

bool stack_status_is_failure(StackStatus status)
{
    return status >= STACK_DEPLOYMENT_FAILED && !stack_status_is_busy(status);
}
