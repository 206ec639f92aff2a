#include "api/routes/handlers.h"

#include "api/openapi.h"
#include "service/encryption/key_rotation.h"
#include "service/reports/health.h"
#include "service/reports/metrics.h"

static json_t *show_schema(Call *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return openapi_load();
}

const Handler SERVER_HANDLERS[] = {
    BARE_ROUTE("ShowSchema", show_schema, ORG_LAST),
    BARE_ROUTE("ShowHealth", health_show, ORG_LAST),
    BARE_ROUTE("ShowMetrics", metrics_show, ORG_LAST),
    BARE_ROUTE("RotateKey", key_rotation_run, ORG_OPTIONAL),
    BARE_ROUTE("ShowKeyRotation", key_rotation_show, ORG_OPTIONAL),
    {0},
};
