/* Decides everything about running operations. It has no store, clock or disk: the caller gives it
   each event with the time, and it reads and writes through a Ledger. All that it holds in memory
   can be rebuilt from there. */
#pragma once

#include "lifecycle/ledger.h"
#include "support/error.h"

typedef struct Lifecycle Lifecycle;

typedef enum {
    DIRECTORY_FRESH,
    DIRECTORY_STALE,      /* the last reading is older than max_age */
    DIRECTORY_UNREADABLE, /* stale, and reading it again has just failed */
} DirectoryState;

/* The facts that no record holds: the time, and the state of the directory and the disk. */
typedef struct {
    gint64 wall;      /* Unix milliseconds */
    gint64 monotonic; /* milliseconds */
    DirectoryState directory;
    const char *directory_problem;
    bool short_of_disk;
} Moment;

typedef enum {
    LIFECYCLE_DRIVE,  /* takes on an operation, new or interrupted; safe to repeat */
    LIFECYCLE_RESUME, /* also takes it on, and `actor` replaces an actor who has lost the right */
    LIFECYCLE_APPROVE,
    LIFECYCLE_STOP,
    LIFECYCLE_RESULT,
    LIFECYCLE_DRAIN,   /* from now on no task starts */
    LIFECYCLE_ADVANCE, /* does what earlier events allow, for up to a page of tasks per operation */
} LifecycleEventKind;

/* The wave and hold that the sender of an approval or a stop saw. */
typedef struct {
    bool has_wave;
    int wave;  /* from 1; 0 before the first */
    Hold hold; /* HOLD_NONE if it is not given */
} Seen;

/* All pointers are borrowed. */
typedef struct {
    LifecycleEventKind kind;
    const char *operation_uuid;
    const char *person;
    const void *actor;
    Seen seen;
    bool interrupts; /* a stop interrupts running jobs too */
    const Result *result;
    const char *reason; /* that the person gave; may be NULL */
    Id breaks_freezes;  /* as in an Operation, for an approval or a resumption */
} LifecycleEvent;

typedef enum {
    STEP_TAKEN,
    STEP_REFUSED,  /* nothing has changed */
    STEP_DEFERRED, /* offer the result again once the directory has been read */
} StepReply;

Lifecycle *lifecycle_new(Ledger *ledger);
void lifecycle_free(Lifecycle *lifecycle);

/* End each commit's events with LIFECYCLE_ADVANCE. */
StepReply lifecycle_step(Lifecycle *lifecycle, const LifecycleEvent *event, const Moment *now,
                         GError **error);
void lifecycle_committed(Lifecycle *lifecycle);
/* After a failed commit, restores memory to the last commit. The caller must drop the effects that
   this call requests, since those jobs are already with their executors. */
void lifecycle_rewind(Lifecycle *lifecycle, const Moment *now);

/* Returns the monotonic time at which to advance even if no event arrives, or G_MAXINT64. */
gint64 lifecycle_next_due(const Lifecycle *lifecycle);
/* Returns the uuids of the operations whose next job did not fit in memory at the last advance. */
GPtrArray *lifecycle_waiting_for_memory(const Lifecycle *lifecycle);
/* Returns a borrowed task, or NULL if no operation that is being driven has the attempt. */
Task *lifecycle_running_task(const Lifecycle *lifecycle, const char *attempt_id);

/* Ends an operation of a restored home, whose jobs stayed behind with the original. Returns how
   many instances become INOPERABLE. */
int lifecycle_abandon(Ledger *ledger, const char *operation_uuid);
