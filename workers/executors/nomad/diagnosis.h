/* Explains from Nomad's reports why no worker has called for a job. The results are sentences. */
#pragma once

#include "support/json.h"

#define CLUSTER_IS_FULL "The Nomad cluster is full"

/* Explains why a job's evaluations failed to place it. Returns NULL if none has failed. */
char *diagnosis_of_placement(const json_t *evaluations);

/* Whether any of a job's allocations is pending or running, so that a worker may yet call. */
bool diagnosis_is_pending(const json_t *allocations);
/* Explains why an allocation ended early. `errors` is the end of its stderr, and may be empty. */
char *diagnosis_of_allocation(const json_t *allocation, const char *errors);
