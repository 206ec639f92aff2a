/* Operations that give each instance its own last good inputs, and so never spread a revision. Each
   returns {"stack_set_operation_id"}. */
#pragma once

#include "service/call.h"

/* With "repair", a second operation follows for the instances that have drifted. */
json_t *redeployment_service_check_drift(Call *call, const json_t *args, GError **error);
json_t *redeployment_service_start(Call *call, const json_t *args, GError **error);

/* Checks the permissions for a schedule's task: "drift", "repair" or "redeploy". */
bool redeployment_check_allowed(const Call *call, const char *task, GError **error);
