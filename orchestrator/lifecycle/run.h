/* One unfinished operation, in memory. */
#pragma once

#include "lifecycle/lifecycle.h"
#include "lifecycle/tolerance.h"

typedef struct {
    Ledger *ledger;
    const Moment *now;
    StackSet *set; /* its settings are fixed during the run; see run_reload_set for the rest */
    Operation *operation;
    const KindTraits *does;
    Guards guards;
    Id preview_id;       /* of the preview that a person has approved as this operation; or 0 */
    Operation *reviewed; /* see review_counterpart */
    Change *change;      /* NULL unless its waves have been assigned */

    GHashTable *running_tasks; /* attempt id -> the running Task */
    GQueue awaiting_retry;     /* running tasks that have no job, in the order that they are due */
    int finished;              /* the number of finished tasks */
    GPtrArray *regions; /* a RegionTally for each of the scheduler's lanes; NULL between waves */
    Scheduler scheduler;
    Decision cancelling; /* its kind is DECIDE_CANCEL while a lane is being cancelled */
    Id screened;         /* the id of the last task screened */

    gint64 bake_end;       /* monotonic, so that setting the clock moves no bake time */
    bool has_dependencies; /* also true if the revision is not known */
    bool checking_health;
    bool may_be_accepting;   /* its acceptance may have pages left */
    bool is_unblocked;       /* no earlier operation keeps it in the queue */
    bool has_read_directory; /* the run has seen a fresh directory since it last waited */
    guint64 last_turn;       /* when it last got a slot */

    /* For the present step: */
    int budget; /* how many more tasks the run may handle */
    MemoryNeed memory;
    bool rights_checked;
    bool waits_for_memory; /* it has a job to start and a free slot, and the job does not fit */
} Run;

/* Takes ownership of `operation`. Returns NULL if its set is gone. */
Run *run_new(Ledger *ledger, Operation *operation, const Moment *now);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Reads the set again, since other operations can change its revision numbers. */
void run_reload_set(Run *run);
int run_running(const Run *run); /* its jobs */
bool run_only_reads(const Run *run);

void run_move(Run *run, Phase to, const char *message);
/* Moves the operation to PHASE_FAILING, unless it is already ending. */
G_GNUC_PRINTF(2, 3) void run_abort(Run *run, const char *format, ...);
void run_stop(Run *run, bool interrupts, const char *message);
/* Withdraws or interrupts the running jobs of an operation that is stopping. */
void run_call_off(Run *run);

/* Whether the directory is fresh enough to act on. If not, it asks for a reading. */
bool run_knows_directory(Run *run);
/* Whether the operation may act now. It waits or stops if its requester has lost the right, and
   waits or fails if the directory is too old. */
bool run_may_act(Run *run);

typedef struct {
    bool destroys;
    Id inputs_id;
} Work;

/* What the task's present step does to the stack. */
Work run_work(const Run *run, const Task *task, const Stack *stack);
/* Returns the task's instance, or else the retained stack that its creation would reuse, or NULL.
 */
Instance *run_planned_instance(const Run *run, const Task *task);
/* The same for a run that only reads. Any other gets only an instance that exists. */
Instance *run_instance(const Run *run, const Task *task);
/* Whether a later request than the task's has given the instance overrides that it still lacks. */
bool run_finds_newer_overrides(const Run *run, const Task *task, const Instance *instance);
