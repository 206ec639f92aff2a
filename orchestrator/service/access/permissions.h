/* The permissions that automation needs, beyond those of the route that sets it up. */
#pragma once

#include "service/call.h"

bool auto_deploy_check_allowed(const Call *call, GError **error);
/* `task` is a schedule's: "drift", "repair" or "redeploy". */
bool redeployment_check_allowed(const Call *call, const char *task, GError **error);
