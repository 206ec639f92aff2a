/* Checks the promises against what an observer sees: requests, decisions, jobs, the cloud, and what
   `set show` would print. It calls nothing of the lifecycle's, and never reads its record of
   changes. */
#pragma once

#include "requests.h"

enum {
    MOST_VALUES = 1000
};

/* How far one value, or one deletion, has spread. */
typedef struct {
    bool has_begun;
    bool is_bound; /* by its waves, still */
    bool is_deletion;
    bool is_override;
    bool is_refused; /* by a gate or a health check, and none has let it by since */
    bool has_own_waves;
    bool has_lost_canary; /* to another override, before its first wave passed */
    int set;
    int plan;
    int revision;
    int first_revision;
    Id operation_id;  /* the last to have carried it */
    guint32 tried;    /* places that have had a job for it */
    guint32 ever;     /* those, and others that it may reach with no more checks */
    guint32 exposed;  /* those of them that have not changed since */
    guint32 canaries; /* places in /dev that were due to get it, and have not changed since */
    gint64 first_time;
    bool healthy[2];
    bool opened[2];
} Spread;

typedef struct {
    Request request;
    bool is_requested;
    bool is_explicit; /* it, or what it retries, names waves or none */
    bool needs_waves;
    bool is_noted; /* its audit entry says that it goes round */
    bool is_approved;
    bool is_rejected;
    bool has_run_a_job;
    guint32 askers;   /* a bit for each person who asked for it, or for what it retries */
    int deletion;     /* its Spread */
    guint32 targeted; /* at the request */
    guint32 scoped;   /* at the request, or at that of the preview that it applies */
    int new_output;   /* that it has given an instance in place of another */
    guint32 started;
    /* As of the last commit: */
    Phase phase;
    int wave;
    int verdict_count;
    /* Of a preview: what each plan was made on. */
    guint32 planned;
    guint32 planned_empty;
    int planned_writes[PLACES];
} SeenOperation;

typedef struct {
    int latest;
    int promoted;
    Area scope;
    struct {
        Id id;
        Id stack_id;
        int override;
        InstanceStatus status;
    } instances[PLACES];
} Outline;

typedef struct {
    Outline last;   /* as of the last commit */
    Outline before; /* the watched request */
    Id watched;     /* the set's only activity; or 0 */
    guint64 was_promoted;
    int writes[PLACES];
    Id holder[PLACES]; /* the stack that the real resources belong to */
    guint32 auto_retained;
    int refused_output; /* at a wave of the last rollout */
    guint32 had_output; /* places that have had a job under waves */
} SeenSet;

typedef struct {
    int writes;
    bool is_half_deleted;
    bool has_failed;
    guint64 templates; /* that it has had */
    guint64 outgrown;  /* those from before its resources last moved */
} SeenStack;

struct Oracle {
    int broken; /* the promise; or 0 */
    char failure[200];
    int value_count;
    SeenSet sets[SETS];
    SeenOperation operations[MOST_OPERATIONS];
    SeenStack stacks[MOST_STACKS];
    Spread spreads[MOST_VALUES];
};

/* Keeps the first failure only. */
G_GNUC_PRINTF(3, 4) void oracle_fail(World *world, int promise, const char *format, ...);
bool oracle_has_failed(const World *world);

/* Before and after the lifecycle is given a request. */
void oracle_requested(World *world, Id id, const Request *request);
void oracle_submitted(World *world, Id id, const Request *request, bool is_noted);
void oracle_event_taken(World *world, const LifecycleEvent *event);
void oracle_committed(World *world);
void oracle_promoted_by_hand(World *world, int set);
void oracle_restored(World *world);
/* When nothing is unfinished any more. */
void oracle_at_rest(World *world);

/* oracle_jobs.c */
void oracle_job_started(World *world, const ModelJob *job);
/* Health checks too. */
void oracle_job_ended(World *world, const ModelJob *job);
void oracle_check_instances(World *world, int set);

/* oracle_stages.c */
void oracle_account_changed(World *world, int account);
void oracle_waves_changed(World *world, int set);
void spreads_note_request(World *world, Id id, bool is_noted);
void spreads_note_job(World *world, const ModelJob *job);
void spreads_note_check(World *world, const Operation *operation, int wave, bool is_gate);
/* Fails if the revision has a value that is held up at a wave. */
void spreads_check_promotion(World *world, int set);
void spreads_note_ending(World *world, const Operation *operation);
void spreads_note_commit(World *world, int set, bool an_operation_completed);
