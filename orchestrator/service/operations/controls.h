/* Stopping, resuming and approving operations. */
#pragma once

#include "service/call.h"

/* Where the sender saw the operation waiting. The request is refused if it has moved on. */
typedef struct {
    OptionalNumber wave;
    const char *hold;
} Checkpoint;

typedef struct {
    OperationRef operation;
    Checkpoint at;
    bool now; /* running jobs are interrupted too */
} StopRequest;

typedef struct {
    OperationRef operation;
    Checkpoint at;
    RolloutOptions rollout; /* only for a preview */
} ApprovalRequest;

/* Each returns the {"stack_set_operation_id"} that it acts on, or that goes ahead. */
json_t *operation_service_stop(Call *call, const StopRequest *request, GError **error);
json_t *operation_service_resume(Call *call, const OperationRef *ref, GError **error);
/* Approves a preview, an operation that is held for approval, or a wave's gate. */
json_t *operation_service_approve(Call *call, const ApprovalRequest *request, GError **error);

/* Each runs the checks of its request, and changes nothing. A rejection is a stop that names the
   hold. A resume that would do nothing fails here, though the request itself is safe to repeat. */
bool operation_can_stop(Call *call, const StackSet *set, const Operation *operation,
                        GError **error);
bool operation_can_reject(Call *call, const StackSet *set, const Operation *operation,
                          GError **error);
bool operation_can_resume(Call *call, const StackSet *set, const Operation *operation,
                          GError **error);
bool operation_can_approve(Call *call, const StackSet *set, const Operation *operation,
                           GError **error);

/* For a server that is starting: takes on every unfinished operation. Returns how many, or -1. */
int operation_service_resume_all(Home *home, GError **error);
/* For a server that is stopping: lets running tasks finish, and starts no others. */
void operation_service_drain(Home *home);
