/* Decrypts a job's encrypted values, just before the job runs. */
#pragma once

#include "accounts/cloud.h"
#include "workers/job.h"

/* Returns the clear values as TF_VAR_ environment variables, and adds them to `job->secrets`.
   `credentials` are the job's, and may be NULL. */
json_t *decryption_open_values(const Job *job, const Cloud *cloud, Credentials *credentials,
                               bool (*gave_up)(void *data), void *data, GError **error);
