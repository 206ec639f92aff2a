/* The attempts that were handed to Nomad, and their workers' leases. Until its worker gets the
   keys, an attempt has done nothing, and can be cancelled or retried. The attempt's record is
   marked "started" on disk before the keys are given. A lost attempt keeps its record, so that its
   worker can still deliver the result. */
#pragma once

#include "workers/executor.h"
#include "workers/executors/nomad/cluster.h"

#define ATTEMPTS_DIR "nomad-attempts" /* the home's directory for the records */

typedef struct {
    char *id;
    Job *job; /* never modified; NULL if the job could not be rebuilt */
    ResultSink sink;
    /* NULL until a worker has claimed the attempt. Then {"worker" (a hash of its key), "node",
       "lease", "stop_grace", "changes" (true unless the job only plans), "started", "stack_name",
       "account_id", "region", "prior_state" (a digest), "no_region" (its keys were last refused
       with ERR_NO_REGION)}. */
    json_t *record;
    /* What a claim's token must end with. NULL if an earlier process may have made the ticket. */
    char *ticket_secret;
    gint64 heard; /* the monotonic time of the worker's last call */
    GString *log;
    bool stopping;
    bool ended; /* the result has been delivered to the engine */
    bool lost;
} Attempt;

/* Attempts are reference-counted, since the engine, loop and HTTP threads share them. */
Attempt *attempt_ref(Attempt *attempt);
void attempt_unref(Attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_unref)

/* Whether the attempt's job may have changed something. `record` may be NULL. */
bool record_may_have_acted(const json_t *record);

typedef struct {
    char *directory; /* holds the records */
    Cluster *cluster;

    GMutex lock;         /* guards what follows, the attempts and the records */
    GCond released;      /* signalled when an attempt leaves the table */
    GHashTable *table;   /* id -> Attempt, until its result is committed */
    GHashTable *awaited; /* ids that an earlier process started, and that are not reattached yet */
    bool detached;
} Attempts;

void attempts_init(Attempts *attempts, const char *directory, Cluster *cluster);
void attempts_clear(Attempts *attempts);

/* The caller of the functions below must hold the lock. */
/* Takes ownership of `job`, and loads the attempt's record, if any. The table owns the attempt. */
Attempt *attempts_add(Attempts *attempts, const char *id, Job *job, ResultSink sink);
/* Takes ownership of `result`, and delivers it unless the attempt has already ended. */
void attempts_end(Attempts *attempts, Attempt *attempt, JobResult *result);
void attempts_release(Attempts *attempts, const char *id);
/* Ends the attempts whose workers have been silent for so long that they must have stopped. */
void attempts_expire(Attempts *attempts);
/* Returns a message if the lease has expired but tofu may still be stopping, and otherwise NULL. */
char *attempt_describe_silence(const Attempt *attempt);

/* Takes ownership of `record`, writes it to disk, and only then sets it on the attempt. */
bool attempts_save_record(Attempts *attempts, Attempt *attempt, json_t *record, GError **error);
/* Unlike the other functions, this does not need the lock. */
bool attempts_has_record(const Attempts *attempts, const char *id);
/* Returns NULL if the attempt has no record, or the record cannot be read. */
json_t *attempts_read_record(const Attempts *attempts, const char *id);
void attempts_remove_record(const Attempts *attempts, const char *id);
/* Marks the ids in `live` as awaited, and removes the records for which no state can arrive. */
void attempts_sweep(Attempts *attempts, const GPtrArray *live);
