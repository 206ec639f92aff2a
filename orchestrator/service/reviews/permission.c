#include "service/reviews/permission.h"

bool review_check_may_plan(const Call *call, const ManifestRequest *request G_GNUC_UNUSED,
                           GError **error)
{
    return call_check_action(call, "rf:stackSet:deploy", error);
}
