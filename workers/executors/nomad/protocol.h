/* What the server and `stackfan worker` agree on. schema/openapi.json has the calls.

   Nomad hands a worker a ticket: {"url", "ca_file", "token"}. The token is good for one attempt.
   The worker makes up a key, and the first call binds the attempt to it. From then on the ticket
   is worthless to whoever else can read it in Nomad, and to a second copy of the worker. */
#pragma once

#include "support/bounds.h"

#define WORKER_ROUTES "/stackfan/v1/worker/"
#define WORKER_TOKEN_HEADER "X-Worker-Token"
#define WORKER_KEY_HEADER "X-Worker-Key"

/* A part of either size, once encoded, fits the smallest allowed server.max_body_mib. */
#define RESULT_PART_BYTES KIB(704)
#define LOG_PART_BYTES KIB(128)

enum {
    /* Raise it whenever an older worker would silently ignore part of a job, such as its isolation
       or its -target. */
    WORKER_PROTOCOL = 3,
    RENEWALS_PER_LEASE = 24,
    /* A worker may overrun its lease by one call, which times out after lease / CALLS_PER_LEASE. */
    CALLS_PER_LEASE = 4,
};
