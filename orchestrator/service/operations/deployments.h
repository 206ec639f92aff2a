/* Creating, updating and deploying instances, and previewing that. Each returns
   {"stack_set_operation_id"}. */
#pragma once

#include "service/operations/proposal.h"

json_t *deployment_service_start(Call *call, OperationKind kind, const json_t *args,
                                 GError **error);
json_t *deployment_service_preview(Call *call, const json_t *args, GError **error);
/* Either, for a set that is locked. */
json_t *deployment_start(Call *call, const StackSet *set, Intent intent, const json_t *args,
                         GError **error);
/* Starts the rollout that applies a finished preview's plans. The set must be locked. */
json_t *deployment_apply_preview(Call *call, const StackSet *set, Operation *preview,
                                 const json_t *args, GError **error);
