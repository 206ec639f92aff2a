#include "api/routes/handlers.h"

#include "api/openapi.h"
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
    {0},
};
