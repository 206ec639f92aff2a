/* Doctor's check of the Nomad cluster. */
#pragma once

#include "service/call.h"

/* Plans an empty template on the cluster, as a job with no account. That proves the token, the
   job, one node's worker, tofu and sandbox, and its way back to the server. */
void nomad_check(Call *call, json_t *checks);
