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
    bool is_bound; /* it must still go through its waves */
    bool is_deletion;
    bool is_override;
    bool is_refused; /* a gate or a health check refused it, and none has passed it since */
    bool has_own_waves;
    bool has_lost_canary; /* another override replaced it before its first wave passed */
    int set;
    int plan;
    int revision;
    int first_revision;
    int refused_revision;
    int returned_revision; /* the first later one that brings the value to a set that lacks it */
    Id operation_id;       /* the last operation that carried it */
    guint32 tried;         /* places that have had a job for it */
    guint32 ever;          /* `tried`, and other places that it may reach with no more checks */
    guint32 exposed;       /* the places in `ever` that have not changed since */
    guint32 canaries;      /* places in /dev that were due to get it, and have not changed since */
    guint32 pushed;        /* places that had it in a pushed state */
    gint64 first_time;
    bool healthy[2];
    bool opened[2];
} Spread;

typedef struct {
    Request request;
    bool is_explicit; /* the request, or the one that it retries, names waves or asks for none */
    bool needs_waves;
    bool is_noted; /* its audit entry says that it bypasses waves */
    bool is_approved;
    bool is_rejected;
    bool has_run_a_job;
    bool has_changed_waves;
    guint32 askers;   /* a bit for each person who asked for it, or for what it retries */
    int deletion;     /* the index of a deletion's Spread */
    guint32 targeted; /* the places that the targets covered at the request */
    guint32 scoped;   /* the places in scope at the request, or at that of its preview */
    int new_output;   /* an output that it gave to an instance in place of another */
    guint32 started;
    guint32 never_started; /* places in which a job of it came to nothing */
    guint32 first_exposed; /* the places that had not been exposed to the value before its job */
    guint32 first_ever;    /* those of them that had never been */
    guint32 drifted; /* places in which a check had found drift since its review, at the request */
    /* As of the last commit: */
    Phase phase;
    int wave;
    int verdict_count;
    bool is_partly_accepted;
    guint32 disturbed; /* accounts that have changed, or had damage, since the request */
    /* For a preview, the state from which each plan was made: */
    guint32 planned;
    guint32 planned_empty;
    int planned_writes[PLACES];
    guint32 shown; /* the places whose plans it has finished */
    Difference differences[PLACES];

    Id breaks_freezes;    /* as its request, approvals and resumptions have said */
    guint32 finished;     /* the places whose tasks had finished at the last commit */
    int checks_passed[2]; /* gates and health checks, by wave */
    bool was_cleared;     /* its revision, at the request */
    bool needs_approval;  /* it catches up an approved preview, or an edited state */
    /* Of its jobs' passing errors: */
    guint32 touched; /* places in which an attempt has begun to change something */
    guint32 awaited; /* places that are due another attempt, which nothing has come to prevent */
    int failures[PLACES];
    gint64 failure_times[PLACES];
    guint32 outdated_plans; /* places in which a failed attempt has written a state */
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
    Outline last;        /* as of the last commit */
    Outline before;      /* as it was before the watched request */
    Id watched;          /* an operation that is the set's only activity, or 0 */
    ModelGuards guards;  /* as of the last commit */
    guint64 fingerprint; /* of the set, while reviews are all that it has under way; else 0 */
    guint64 was_promoted;
    int writes[PLACES];
    Id holder[PLACES]; /* the stack that the real resources belong to */
    guint32 auto_retained;
    guint32 pushed;     /* places that have had a state pushed */
    int refused_output; /* an output that was refused at a wave of the last rollout */
    guint32 had_output; /* places that have had a job under waves */
    struct {
        Id id;
        InstanceStatus status;
    } at_rest[PLACES]; /* each instance, when it was last neither waiting nor running */
    Id debts[PLACES];  /* the operation that passed the place over, and is yet to be caught up */
} SeenSet;

typedef struct {
    int writes;
    bool is_half_deleted;
    bool has_failed;
    guint64 templates; /* a bit for each template that the stack has had */
    guint64 outgrown;  /* the templates from before its resources last moved */
    /* What the last results said: */
    Id instance_id; /* the instance that had the last job */
    bool last_job_succeeded;
    bool last_job_failed;
    bool has_found_drift; /* and no job has succeeded since */
    Id check_id;          /* the operation of the last check that succeeded */
    bool last_check_failed;
    bool last_check_was_clean;
    bool is_adopted;          /* its state was pushed, and it has had no good inputs since */
    HandEdit hand_edit;       /* since its last deployment */
    Id good_before_targeting; /* its good inputs when its last targeted apply began */
} SeenStack;

struct Oracle {
    int broken; /* the number of the broken promise, or 0 */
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

/* These two are called before and after the lifecycle is given a request. */
void oracle_requested(World *world, Id id, const Request *request);
void oracle_submitted(World *world, Id id, const Request *request, bool is_noted);
void oracle_event_taken(World *world, const LifecycleEvent *event);
void oracle_committed(World *world);
void oracle_promoted_by_hand(World *world, int set);
void oracle_restored(World *world);
/* Call this when every operation has finished. */
void oracle_at_rest(World *world);

/* oracle_jobs.c */
void oracle_job_started(World *world, const ModelJob *job);
/* Also called for health checks. */
void oracle_job_ended(World *world, const ModelJob *job);
void oracle_check_instances(World *world, int set);

/* oracle_adoption.c */

void oracle_pushed(World *world, int set, int place);
/* Call this with each result, before the other checks of it. */
void oracle_check_adoption(World *world, const ModelJob *job);

/* oracle_regions.c */

/* For a job that is about to change something. */
void oracle_check_home(World *world, const ModelJob *job);
/* For a job that found its region disabled. Returns whether its task got by without failing. */
bool oracle_check_disabled(World *world, const ModelJob *job);

/* oracle_facts.c */
void oracle_result_taken(World *world, const ModelJob *job);
/* Compares the facts of each instance with the cloud, and with the results that were delivered. */
void oracle_check_facts(World *world);
/* Fails if the instance, which has been deployed with no fault, is said to have failed or to lag.
 */
void oracle_check_settled(World *world, int set, int place);

/* oracle_reviews.c */

/* Returns the id of the preview that shows the operation's work in its review, or 0. */
Id reviews_find_planner(World *world, const Operation *operation);
void reviews_note_request(World *world, const Operation *operation);
void reviews_note_plan(World *world, const ModelJob *job);
void reviews_check_job(World *world, const ModelJob *job);
void reviews_note_ending(World *world, const ModelOperation *model);
/* Call this with each commit, before the operations' phases are noted. */
void reviews_check_no_trace(World *world, int index);

/* oracle_guards.c */
void guards_note_by_hand(World *world, int set);
/* Call this with each commit, before the operations' phases are noted. */
void guards_note_commit(World *world, int index);
void guards_note_ending(World *world, const ModelOperation *model);

/* oracle_limits.c */
void limits_check_job(World *world, const ModelJob *job);
/* For an instance that was removed with no job. */
void limits_check_removal(World *world, const Operation *operation, int place);
void limits_note_ending(World *world, const ModelOperation *model);

/* oracle_restrictions.c */
void restrictions_note_event(World *world, const LifecycleEvent *event);
/* Fails if a job is changing the instance, which a person takes in hand. */
void restrictions_check_idle(World *world, int set, int place);
void restrictions_note_edit(World *world, int set, int place, HandEdit edit);
/* For a state that a person edits or pushes. */
void restrictions_check_write(World *world, int set, int place, Id broken_freezes);
/* Whether the place is exempt, or its home instance is. */
bool restrictions_excuse(const World *world, int set, int place);
void restrictions_check_job(World *world, const ModelJob *job);
/* Call this with each commit, before the operations' phases are noted. */
void restrictions_note_commit(World *world, int set);
void restrictions_check_promotion(World *world, const ModelOperation *model);

/* oracle_catch_ups.c */
void catch_ups_note_request(World *world, const Operation *operation);
void catch_ups_note_ending(World *world, const ModelOperation *model);
void catch_ups_note_adoption(World *world, const Operation *preview, int place);
void catch_ups_note_cancel(World *world, Id id);
/* Call this when nothing is restricted, and catching up has come to rest. */
void catch_ups_check_paid(World *world);

/* oracle_retries.c */
void retries_check_job(World *world, const ModelJob *job);
void retries_note_commit(World *world, const ModelOperation *model);
void retries_note_result(World *world, const ModelJob *job);

/* oracle_targeting.c */

/* Whether the job applies only some addresses. */
bool job_is_targeted(World *world, const ModelJob *job);
void targeting_check_job(World *world, const ModelJob *job);
void targeting_note_request(World *world, const Operation *operation);
void targeting_note_ending(World *world, const Operation *operation);
void targeting_note_result(World *world, const ModelJob *job);

/* oracle_stages.c */
void oracle_account_changed(World *world, int account);
void spreads_note_missing_region(World *world, const ModelJob *job);
void spreads_note_exemption(World *world, int set, int place);
void spreads_note_push(World *world, int set, int place);
void oracle_waves_changed(World *world, int set);
void spreads_note_request(World *world, Id id, bool is_noted);
void spreads_note_job(World *world, const ModelJob *job);
void spreads_note_unstarted(World *world, const ModelJob *job);
void spreads_note_check(World *world, const Operation *operation, int wave, bool is_gate);
/* Returns the first wave, from 1, that the job's value has yet to pass to reach its place, or 0. */
int spreads_find_wave_ahead(World *world, const ModelJob *job);
/* Whether a refused value was asked for anew, and has been promoted since. */
bool spread_has_come_back(const ModelSet *set, const Spread *spread);
/* Fails if the revision has a value that is held up at a wave. */
void spreads_check_promotion(World *world, int set);
void spreads_note_ending(World *world, const Operation *operation);
void spreads_note_commit(World *world, int set, bool an_operation_completed);
