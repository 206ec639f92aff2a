/* Makes sets follow the organization, one operation at a time. */
#pragma once

#include "service/call.h"

/* The time over which max_destroy counts. */
#define CAP_PERIOD_MILLISECONDS ((gint64)24 * 3600 * 1000)

/* Starts the next operation that is called for: of the set that `args` names, or of any with
   auto-deploy on. Within an account, every set's removals come before any set's additions.

   Returns {"stack_set_name", "stack_set_operation_id"} if it started one, and else {"waiting":
   [{"stack_set_name", "reason", "message", "domain_ids"}]}. */
json_t *auto_deploy_next(Call *call, const json_t *args, GError **error);

bool auto_deploy_check_allowed(const Call *call, GError **error);
