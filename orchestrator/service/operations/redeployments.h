/* Drift checks and redeployments. They give each instance its own last good inputs, and so never
   deploy a new revision. Each returns {"stack_set_operation_id"}. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    TargetOptions targets;
    const json_t *preferences;
    bool repair;
} RedeploymentRequest;

/* With `repair`, a second operation follows for the instances that have drifted. */
json_t *redeployment_service_check_drift(Call *call, const RedeploymentRequest *request,
                                         GError **error);
json_t *redeployment_service_start(Call *call, const RedeploymentRequest *request, GError **error);

/* Whether the set would take a drift check now, without or with its repair. They check no targets.
 */
bool set_can_check_drift(Call *call, const StackSet *set, GError **error);
bool set_can_repair(Call *call, const StackSet *set, GError **error);
