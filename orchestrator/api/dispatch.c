#include "api/dispatch.h"

#include "api/errors.h"
#include "api/openapi.h"

const Handler *api_find_handler(const char *operation_id)
{
    static const Handler *const tables[] = {SET_HANDLERS, INSTANCE_HANDLERS, OPERATION_HANDLERS};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Handler *handler = tables[i]; handler->operation_id; handler++)
            if (g_str_equal(handler->operation_id, operation_id))
                return handler;
    return NULL;
}

bool api_method_writes(const char *method)
{
    return g_strcmp0(method, "GET") != 0;
}

static json_t *handle(Home *home, const json_t *request, const Route *route, int cancel_fd,
                      GError **error)
{
    if (api_method_writes(json_text(request, "method")) && !home->engine)
        return fail_null(error, ERR_CONFLICT,
                         "the process that holds this home only reads; try again");
    const Handler *handler = api_find_handler(route->operation_id);
    CallOptions options = {
        .account_id = json_text(request, "account"),
        .identity = enum_from_name(CALL_IDENTITY_NAMES, json_text(route->args, "call_identity"),
                                   IDENTITY_SELF),
        .allow_stale_org = handler->allow_stale_org,
        .cancel_fd = cancel_fd,
    };
    g_autoptr(Call) call = call_begin(home, options, error);
    if (!call)
        return NULL;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(json_t) body = handler->handle(call, route->args, &refusal);
    /* After a store failure every lookup comes back empty, so neither answer can be trusted. */
    if (!store_check(call->store, error))
        return NULL;
    if (refusal)
        g_propagate_error(error, g_steal_pointer(&refusal));
    else if (!body)
        return fail_null(error, ERR_INTERNAL, "cannot encode the answer");
    return g_steal_pointer(&body);
}

json_t *api_dispatch(Home *home, const json_t *document, const json_t *request, int cancel_fd)
{
    g_autoptr(GError) error = NULL;
    Route route = {0};
    json_t *body = openapi_route(document, request, &route, &error)
                       ? handle(home, request, &route, cancel_fd, &error)
                       : NULL;
    json_decref(route.args);
    return json_pack("{si so}", "status", body ? route.success_status : api_error_status(error),
                     "body", body ? body : api_error_to_json(error));
}
