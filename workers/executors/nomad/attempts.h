/* The attempts that are out with Nomad, and the leases of their workers.

   An attempt has done nothing until its worker is given the keys, and so can be called off or tried
   again. That moment is on disk first, in the attempt's record. The record outlives an attempt that
   is lost, so that its worker can still deliver. */
#pragma once

#include "workers/executor.h"
#include "workers/executors/nomad/cluster.h"

#define ATTEMPTS_DIR "nomad-attempts" /* in the home, for the records */

typedef struct {
    char *id;
    Job *job; /* NULL if it could not be rebuilt. Nothing changes it */
    ResultSink sink;
    /* NULL until a worker has claimed it: {"worker" (a hash of its key), "node", "lease",
       "stop_grace", "changes" (it is no plan), "started", "stack_name", "account_id", "region",
       "prior_state" (a digest)}. */
    json_t *record;
    gint64 heard; /* from its worker; monotonic */
    GString *log;
    bool stopping;
    bool ended; /* its result is with the engine */
    bool lost;
} Attempt;

/* The engine's thread, the loop's and HTTP's share them, under a reference each. */
Attempt *attempt_ref(Attempt *attempt);
void attempt_unref(Attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_unref)

/* Whether its job may have changed something. `record` may be NULL. */
bool record_may_have_acted(const json_t *record);

typedef struct {
    char *directory; /* of the records */
    Cluster *cluster;

    GMutex lock;         /* guards what follows, the attempts and the records */
    GCond released;      /* an attempt has left the table */
    GHashTable *table;   /* id -> Attempt, until its result is committed */
    GHashTable *awaited; /* ids that an earlier process started, and that are not reattached yet */
    bool detached;
} Attempts;

void attempts_init(Attempts *attempts, const char *directory, Cluster *cluster);
void attempts_clear(Attempts *attempts);

/* The rest need the lock. */
/* Takes the job, and picks up the attempt's record if it has one. The table owns the result. */
Attempt *attempts_add(Attempts *attempts, const char *id, Job *job, ResultSink sink);
/* Takes the result, and delivers it unless the attempt has ended. */
void attempts_end(Attempts *attempts, Attempt *attempt, JobResult *result);
void attempts_release(Attempts *attempts, const char *id);
/* Ends those whose workers must have stopped by now. */
void attempts_expire(Attempts *attempts);
/* A sentence, while it waits for tofu to stop after a lease has run out; else NULL. */
char *attempt_describe_silence(const Attempt *attempt);

/* Takes the record, and gives it to the attempt once it is on disk. */
bool attempts_save_record(Attempts *attempts, Attempt *attempt, json_t *record, GError **error);
/* This one needs no lock. */
bool attempts_has_record(const Attempts *attempts, const char *id);
/* NULL if there is none, or it cannot be read just now. */
json_t *attempts_read_record(const Attempts *attempts, const char *id);
void attempts_remove_record(const Attempts *attempts, const char *id);
/* Awaits those in `live`, and removes the records that no state can arrive for. */
void attempts_sweep(Attempts *attempts, const GPtrArray *live);
