#include "api/routes/handlers.h"

#include "api/log.h"
#include "service/operations/remote_jobs.h"
#include "workers/executors/nomad/executor.h"

static json_t *claim(Call *call, const json_t *message, GError **error)
{
    return worker_api_claim(nomad_worker_api(call->home->executors), message, error);
}

static json_t *give_template(Call *call, const json_t *message, GError **error)
{
    return worker_api_give_template(nomad_worker_api(call->home->executors), message, error);
}

static json_t *renew(Call *call, const json_t *message, GError **error)
{
    return worker_api_renew(nomad_worker_api(call->home->executors), message, error);
}

static json_t *take_result(Call *call, const json_t *message, GError **error)
{
    json_t *late = NULL;
    json_t *answer = remote_jobs_take_result(call, message, &late, error);
    if (late)
        log_event("late_result", late);
    return answer;
}

const Handler WORKER_HANDLERS[] = {
    JSON_ROUTE("ClaimJob", claim, ORG_LAST),
    JSON_ROUTE("FetchJobTemplate", give_template, ORG_LAST),
    JSON_ROUTE("FetchJobKeys", remote_jobs_give_keys, ORG_LAST),
    JSON_ROUTE("RenewLease", renew, ORG_LAST),
    JSON_ROUTE("DeliverResult", take_result, ORG_LAST),
    {0},
};
