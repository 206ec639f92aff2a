#include "api/routes/handlers.h"

#include "api/log.h"
#include "service/operations/remote_jobs.h"
#include "workers/executors/nomad/executor.h"

static json_t *claim(Call *call, const json_t *args, GError **error)
{
    return worker_api_claim(nomad_worker_api(call->home->executors), args, error);
}

static json_t *give_template(Call *call, const json_t *args, GError **error)
{
    return worker_api_give_template(nomad_worker_api(call->home->executors), args, error);
}

static json_t *give_keys(Call *call, const json_t *args, GError **error)
{
    return worker_api_give_keys(nomad_worker_api(call->home->executors), args, call->cancel_fd,
                                error);
}

static json_t *renew(Call *call, const json_t *args, GError **error)
{
    return worker_api_renew(nomad_worker_api(call->home->executors), args, error);
}

static json_t *take_result(Call *call, const json_t *args, GError **error)
{
    g_auto(LateResult) late = {0};
    g_autoptr(json_t) answer = worker_api_take_result(nomad_worker_api(call->home->executors), args,
                                                      call->cancel_fd, &late, error);
    if (!late.result)
        return g_steal_pointer(&answer);
    /* Whatever goes wrong here, the worker must keep its copy and try again. */
    g_autofree char *fate = remote_jobs_take_late(call, &late, error);
    if (!fate) {
        fail_as(error, ERR_UNAVAILABLE);
        return NULL;
    }
    worker_api_close_late(nomad_worker_api(call->home->executors), &late);
    json_t *fields = json_pack("{ss* ss*}", "account_id", json_text(late.record, "account_id"),
                               "region", json_text(late.record, "region"));
    json_put_text(fields, "message", fate);
    log_event("late_result", fields);
    return g_steal_pointer(&answer);
}

const Handler WORKER_HANDLERS[] = {
    {"ClaimJob", claim, ORG_LAST},
    {"FetchJobTemplate", give_template, ORG_LAST},
    {"FetchJobKeys", give_keys, ORG_LAST},
    {"RenewLease", renew, ORG_LAST},
    {"DeliverResult", take_result, ORG_LAST},
    {0},
};
