/* What the home does about jobs that run on other machines, besides what the engine does. */
#pragma once

#include "service/call.h"

/* Why some job of a running operation is held up, or NULL. */
char *remote_jobs_obstacle(const Call *call, const StackSet *set, const Operation *operation);

/* Gives a worker its job's keys, once the audit log has an entry for that. */
json_t *remote_jobs_give_keys(Call *call, const json_t *message, GError **error);

/* Takes a part of a worker's result; see worker_api_take_result. If the job had been given up as
 * lost, *late_report is set to {"account_id", "region", "message"}, for the log. */
json_t *remote_jobs_take_result(Call *call, const json_t *message, json_t **late_report,
                                GError **error);
