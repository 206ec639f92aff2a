/* A thread that renews a worker's lease, sends the log as it grows, and interrupts the job once it
   must end. */
#pragma once

#include "workers/executor.h"

typedef enum {
    LEASE_HELD,
    LEASE_STOPPED,   /* the user stopped the job */
    LEASE_EVICTED,   /* the worker got a signal, as when a node drains */
    LEASE_FORFEITED, /* the server is out of reach, or has given the attempt up */
} LeaseState;

/* All fields are borrowed. */
typedef struct {
    const json_t *link;
    Executor *executor;
    const char *attempt_id;
    const char *heading; /* the log's first line */
    int seconds;
    gint64 granted; /* the monotonic time just before the call that got the lease */
    int signal_fd;
} LeaseTerms;

typedef struct Lease Lease;

Lease *lease_start(LeaseTerms terms);
void lease_free(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_free)

LeaseState lease_state(Lease *lease);
/* Returns a descriptor that becomes readable once the state is no longer LEASE_HELD. */
int lease_cancel_fd(const Lease *lease);
