#include "service/access/permissions.h"

bool auto_deploy_check_allowed(const Call *call, GError **error)
{
    return call_check_action(call, "rf:stackSet:createInstances", error) &&
           call_check_action(call, "rf:stackSet:deleteInstances", error);
}

bool redeployment_check_allowed(const Call *call, const char *task, GError **error)
{
    return (g_str_equal(task, "redeploy") ||
            call_check_action(call, "stackfan:drift:check", error)) &&
           (g_str_equal(task, "drift") || call_check_action(call, "rf:stackSet:deploy", error));
}
