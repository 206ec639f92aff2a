/* Why no worker has called for a job, from what Nomad says of it. The results are sentences. */
#pragma once

#include "support/json.h"

#define CLUSTER_IS_FULL "The Nomad cluster is full"

/* From a job's evaluations. NULL unless one has failed to place it. */
char *diagnosis_of_placement(const json_t *evaluations);

/* Whether any of a job's allocations may yet call. */
bool diagnosis_has_hope(const json_t *allocations);
/* For one that never will. `errors` is the end of its stderr, and may be empty. */
char *diagnosis_of_allocation(const json_t *allocation, const char *errors);
