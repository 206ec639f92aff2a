/* Starts what automation has to do for sets, one operation at a time: it catches up the instances
   that were passed over, and follows the organization. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    bool consent; /* to what has been waiting for it */
} ReconcileRequest;

/* Each returns {"stack_set_name", "stack_set_operation_id"} if it started an operation, and else
   {"waiting"}; see waiting.h. */

/* Does both, for the set that the request names or else for any. Only a named set follows the
   organization without auto-deploy. */
json_t *reconcile_next(Call *call, const ReconcileRequest *request, GError **error);
/* These two are for the server, which acts for a different person in each. */
json_t *reconcile_follow_org(Call *call, const SetRef *ref, GError **error);
/* Starts nothing unless the named operation is the next to be caught up. */
json_t *reconcile_catch_up(Call *call, const OperationRef *ref, GError **error);
