/* The server's handlers for its workers' calls. `args` holds a route's arguments and the two
   headers of protocol.h. The functions block, and are thread-safe. ERR_UNAVAILABLE and ERR_INTERNAL
   mean "try again". After any other error, the worker has no job. */
#pragma once

#include "accounts/cloud.h"
#include "support/vault.h"
#include "workers/executors/nomad/attempts.h"
#include "workers/executors/nomad/uploads.h"
#include "workers/executors/tofu/settings.h"

#define LATE_STATE_SUFFIX ".late.tfstate"

typedef struct {
    const NomadSettings *settings;
    const TofuSettings *tofu;
    const Vault *vault;
    Cloud *cloud;
    Attempts attempts;
    Uploads *uploads;
} WorkerApi;

/* Returns the ticket that Nomad hands to the attempt's worker. */
json_t *worker_api_ticket(const WorkerApi *worker_api, const char *attempt_id, const char *secret);
/* The rest of a token can be worked out from any key that the home has ever had. With this random
   part, whoever has a retired key still cannot claim a job. */
char *worker_api_new_secret(void);
/* Whether the token, which may be NULL, is that of a claimed attempt whose result is still due. */
bool worker_api_knows_token(const WorkerApi *worker_api, const char *token);

json_t *worker_api_claim(WorkerApi *worker_api, const json_t *args, GError **error);
json_t *worker_api_give_template(WorkerApi *worker_api, const json_t *args, GError **error);
/* A worker calls this again to renew its keys. If the answer holds keys, *grant is set to
 * {"attempt_id", "node", "account_id", "region"}. */
json_t *worker_api_give_keys(WorkerApi *worker_api, const json_t *args, int cancel_fd,
                             json_t **grant, GError **error);
json_t *worker_api_renew(WorkerApi *worker_api, const json_t *args, GError **error);

/* The result of an attempt that was given up as lost. */
typedef struct {
    JobResult *result;
    json_t *record; /* see attempts.h */
} LateResult;

void late_result_clear(LateResult *late);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LateResult, late_result_clear)

/* Accepts one part of a result. The last part is answered only once the engine has committed the
   result. For a lost attempt, the function fills in `late` instead; the caller must store that
   before it answers, and then call worker_api_close_late. */
json_t *worker_api_take_result(WorkerApi *worker_api, const json_t *args, int cancel_fd,
                               LateResult *late, GError **error);
void worker_api_close_late(WorkerApi *worker_api, const LateResult *late);
