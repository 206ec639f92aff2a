#include "api/routes/handlers.h"

#include "api/metrics.h"
#include "api/openapi.h"

#include <string.h>

json_t *handler_content(const void *data, size_t size, const char *media_type)
{
    g_autofree char *encoded = g_base64_encode(data, size);
    return json_pack("{ss s{ss}}", ANSWER_CONTENT, encoded, ANSWER_HEADERS, "Content-Type",
                     media_type);
}

static json_t *show_schema(Call *call G_GNUC_UNUSED, const json_t *args G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED)
{
    return openapi_load();
}

static json_t *show_health(Call *call, const json_t *args G_GNUC_UNUSED, GError **error)
{
    Engine *engine = call->home->engine;
    /* Anyone may ask, so the cause is left to those who can log in. */
    if (!engine || !engine_check(engine, NULL))
        return fail_null(error, ERR_UNAVAILABLE,
                         "the database cannot be written; the server's log says why");
    if (!disk_check(&call->home->config->disk, NULL))
        return fail_null(error, ERR_UNAVAILABLE, "the disk is nearly full, so no job starts");
    if (g_atomic_int_get(&call->home->draining))
        return fail_null(error, ERR_UNAVAILABLE, "the server is shutting down");
    return json_pack("{ss}", "status", "ok");
}

static json_t *show_metrics(Call *call, const json_t *args G_GNUC_UNUSED,
                            GError **error G_GNUC_UNUSED)
{
    g_autofree char *text = metrics_text(call->home, call->store);
    return handler_content(text, strlen(text), "text/plain; version=0.0.4");
}

const Handler SERVER_HANDLERS[] = {
    {"ShowSchema", show_schema, ORG_LAST},
    {"ShowHealth", show_health, ORG_LAST},
    {"ShowMetrics", show_metrics, ORG_LAST},
    {0},
};
