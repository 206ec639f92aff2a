/* The job for a task's present step, made from what the store holds. */
#pragma once

#include "engine/ledger/ledger.h"
#include "workers/job.h"

Job *jobs_make(StoreLedger *ledger, const JobOrder *order, GError **error);

/* Returns the secret values of those inputs, and of the stack's earlier ones. */
GPtrArray *jobs_secrets(StoreLedger *ledger, Id inputs_id, const Stack *stack);
/* Fills in the job's `secrets` and `encrypted`. */
void jobs_add_secrets(StoreLedger *ledger, Id inputs_id, const Stack *stack,
                      const json_t *own_values, Job *job);
