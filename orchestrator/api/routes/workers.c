#include "api/routes/handlers.h"

#include "api/log.h"
#include "service/operations/remote_jobs.h"

static json_t *claim(Call *call, const json_t *args, GError **error)
{
    return worker_api_claim(call->home->worker_api, args, error);
}

static json_t *give_template(Call *call, const json_t *args, GError **error)
{
    return worker_api_give_template(call->home->worker_api, args, error);
}

static json_t *give_keys(Call *call, const json_t *args, GError **error)
{
    return worker_api_give_keys(call->home->worker_api, args, call->cancel_fd, error);
}

static json_t *renew(Call *call, const json_t *args, GError **error)
{
    return worker_api_renew(call->home->worker_api, args, error);
}

static json_t *take_result(Call *call, const json_t *args, GError **error)
{
    g_auto(LateResult) late = {0};
    g_autoptr(json_t) answer =
        worker_api_take_result(call->home->worker_api, args, call->cancel_fd, &late, error);
    if (!late.result)
        return g_steal_pointer(&answer);
    /* Whatever goes wrong here, the worker must keep its copy and try again. */
    g_autofree char *fate = remote_jobs_take_late(call, &late, error);
    if (!fate) {
        fail_as(error, ERR_UNAVAILABLE);
        return NULL;
    }
    worker_api_close_late(call->home->worker_api, &late);
    json_t *fields = json_pack("{ss* ss*}", "account_id", json_text(late.record, "account_id"),
                               "region", json_text(late.record, "region"));
    json_put_text(fields, "message", fate);
    log_event("late_result", fields);
    return g_steal_pointer(&answer);
}

const Handler WORKER_HANDLERS[] = {
    JSON_ROUTE("ClaimJob", claim, ORG_LAST),
    JSON_ROUTE("FetchJobTemplate", give_template, ORG_LAST),
    JSON_ROUTE("FetchJobKeys", give_keys, ORG_LAST),
    JSON_ROUTE("RenewLease", renew, ORG_LAST),
    JSON_ROUTE("DeliverResult", take_result, ORG_LAST),
    {0},
};
