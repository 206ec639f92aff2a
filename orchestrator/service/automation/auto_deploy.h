/* Makes sets follow the organization, one operation at a time. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    bool consent; /* to what has been waiting for it */
} ReconcileRequest;

/* Starts the next operation that is called for: of the set that the request names, or of any with
   auto-deploy on. Within an account, every set's removals come before any set's additions.

   Returns {"stack_set_name", "stack_set_operation_id"} if it started one, and else {"waiting":
   [{"stack_set_name", "reason", "message", "domain_ids"}]}. */
json_t *auto_deploy_next(Call *call, const ReconcileRequest *request, GError **error);
