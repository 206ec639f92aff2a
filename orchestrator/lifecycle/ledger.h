/* The lifecycle's only way to read, write and act. The engine implements it with the store and the
   executors, and the simulation implements it in memory.

   No function here decides anything. Reads see the writes made so far. Writes take effect with the
   caller's commit, and effects only after it. The caller owns the records, lists and texts that are
   returned. Their JSON is opaque to the lifecycle. */
#pragma once

#include "model/changes.h"
#include "model/guards.h"
#include "model/restriction.h"
#include "support/list.h"

typedef struct {
    int job_mib;    /* what one job of an operation is expected to use */
    int budget_mib; /* for all the jobs of its executor; 0 if there is no budget */
} MemoryNeed;

typedef struct Ledger Ledger;

/* Returns at most `page_size` of an owner's records with ids above `after`, lowest first. */
typedef GPtrArray *(*PageReader)(Ledger *self, Id owner, Id after);

typedef enum {
    RESULT_SUCCEEDED,
    RESULT_FAILED,
    RESULT_TIMED_OUT,
    RESULT_STOPPED,     /* the job was stopped, and its state was saved */
    RESULT_LOST,        /* resources may be untracked */
    RESULT_NOT_STARTED, /* the job certainly did nothing */
    RESULT_LAPSED,      /* the job did nothing, because its plan has lapsed */
} ResultKind;

/* How a job or a health check ended. Borrowed. */
typedef struct {
    const char *attempt_id; /* for a health check, the operation's uuid */
    ResultKind kind;
    const char *message;
    bool touched;  /* the job began to change a resource */
    bool reshaped; /* the job may have moved, forgotten or imported a resource */
    bool has_state;
    bool blocked;        /* a hook refused the plan */
    const void *payload; /* the job's state, log and plan, for the ledger to store */
    bool no_region; /* it failed before anything ran, as the account has not enabled the region */
} Result;

/* Whether the job got as far as running. */
static inline bool result_ran(const Result *result)
{
    return result->kind != RESULT_NOT_STARTED && result->kind != RESULT_LAPSED;
}

/* The inputs that a task would get now. */
typedef struct {
    Id id;              /* may be 0 or out of date if `obstacle` is set */
    char *obstacle;     /* why the inputs cannot be known yet, or NULL */
    bool place_differs; /* the rules or built-in values are no longer those of the task's inputs */
    bool is_deferred; /* the obstacle is an output that the task's review has yet to bring about */
} FreshInputs;

/* Bits that say why an instance lacks the inputs that it would get today. */
enum {
    BEHIND_REVISION = 1,
    BEHIND_OVERRIDES = 2,
    BEHIND_ACCOUNT = 4,     /* its account's name, OU or tags now give it other values */
    BEHIND_OUTPUTS = 8,     /* another set's outputs have changed */
    BEHIND_UNFINISHED = 16, /* a job has begun since its last success, and has not succeeded */
    BEHIND_UNREADABLE = 32, /* a damaged record keeps the inputs from being compared */
    BEHIND_EDITED = 64,     /* its state was changed by hand, and it has not been deployed since */
};

typedef enum {
    NOTICE_ENDED,
    NOTICE_DRIFT_FOUND,
    NOTICE_AWAITS_A_PERSON,
    NOTICE_JOINERS_GIVEN_UP,
} Notice;

/* How a job's result is kept. */
typedef enum {
    KEEP_PLAN,             /* a preview's changes and plan */
    KEEP_DRIFT,            /* a drift check's findings */
    KEEP_CHECKED,          /* the plan that the hooks have passed, and their warnings */
    KEEP_REPLANNED,        /* the same with its changes, in place of an approved plan */
    KEEP_FORGETTING,       /* there was no job: the instance would only be dropped */
    KEEP_DRIFT_OR_EARLIER, /* a check's findings or, if it has none, the earlier check's again */
    KEEP_FAILED_CHECK,     /* that a drift check has failed */
} Keeping;

typedef enum {
    CALL_OFF_WITHDRAW, /* cancel the job only if it is still queued */
    CALL_OFF_RECALL,   /* cancel it also if it is being set up, and has changed nothing yet */
    CALL_OFF_INTERRUPT,
    CALL_OFF_RELEASE, /* the job's result is stored, so its files may be removed */
} CallOff;

/* How far a job's binary may differ from the one that its revision recorded. */
typedef enum {
    PIN_NOTHING, /* it only checks or destroys, which must stay possible */
    PIN_PROGRAM, /* another version will do, but not Terraform for OpenTofu or the reverse */
    PIN_VERSION, /* the revision is not proved */
    PIN_STAGED,  /* likewise, and waves are to prove it */
} EnginePin;

/* The job for a running task's present step. Borrowed. */
typedef struct {
    const StackSet *set;
    const Operation *operation;
    const Task *task;
    const Instance *instance; /* NULL in a preview of a new instance */
    Id inputs_id;
    bool destroys;
    EnginePin pin;
} JobOrder;

struct Ledger {
    int page_size;

    /* Sets and revisions. */
    StackSet *(*set)(Ledger *self, Id set_id);
    StackSet *(*set_named)(Ledger *self, const StackSet *sibling, const char *name);
    /* Uses the operation's preferences and waves, or the set's if `operation` is NULL. */
    Guards (*guards)(Ledger *self, const StackSet *set, const Operation *operation);
    char *(*set_waves)(Ledger *self, const StackSet *set);
    /* False if there is no such revision. */
    bool (*revision)(Ledger *self, Id set_id, int number, RevisionState *state);
    /* Returns the newest revision up to `number` that is marked as promoted, or 0. */
    int (*promoted_up_to)(Ledger *self, Id set_id, int number);
    /* Returns the names of the sets that the revision depends on. */
    GPtrArray *(*dependencies)(Ledger *self, Id set_id, int revision);
    bool (*has_hooks)(Ledger *self, const StackSet *set);

    /* Operations and tasks. */
    Operation *(*operation)(Ledger *self, const char *uuid);
    Operation *(*operation_by_id)(Ledger *self, Id operation_id);
    GPtrArray *(*unfinished)(Ledger *self, Id set_id); /* oldest first, like the next two */
    GPtrArray *(*unfinished_upstream)(Ledger *self, const Operation *operation);
    GPtrArray *(*operations_of_change)(Ledger *self, const Change *change);
    /* Returns the set's operation whose acceptance has pages left, and its last task so far; or
     * NULL. */
    Operation *(*being_accepted)(Ledger *self, Id set_id, Id *accepted_up_to);
    /* Returns who asked for the revision, or NULL if that is no longer known. */
    char *(*proposer)(Ledger *self, Id set_id, int revision);
    bool (*share_a_place)(Ledger *self, Id operation_id, Id other_id);
    /* Whether the first has a task in the region, for an account in which the other has any. */
    bool (*share_an_account)(Ledger *self, Id operation_id, const char *region, Id other_id);
    GPtrArray *(*verdicts)(Ledger *self, Id operation_id); /* oldest first */
    GPtrArray *(*tallies)(Ledger *self, Id operation_id);
    PageReader tasks;
    PageReader waiting_tasks;
    PageReader running_tasks;
    PageReader postponed_tasks; /* those skipped with a cause for which cause_postpones holds */
    Task *(*task_at)(Ledger *self, Id operation_id, Place place);
    /* Returns the oldest waiting task in the wave and region. */
    Task *(*next_task)(Ledger *self, Id operation_id, int wave, const char *region);
    /* Counts in every region if `region` is NULL. */
    int (*count_waiting)(Ledger *self, Id operation_id, int wave, const char *region);
    bool (*any_lost)(Ledger *self, Id operation_id);
    /* Returns the stack's newest task that had a job, among the operations older than `before`. */
    Task *(*earlier_task)(Ledger *self, const StackSet *set, const Instance *instance, Id before);
    /* Whether auto-deploy asked for an instance here at the present placement, and was refused. A
       refusal lasts only until its operation's catch_up_time, if that has one. */
    bool (*was_declined)(Ledger *self, Id set_id, Place place);
    /* Returns the time of the first such request, whether or not it still counts; or 0. */
    gint64 (*first_declined)(Ledger *self, Id set_id, Place place);
    /* Whether the message names an error that is known to pass, or that the set retries on. */
    bool (*error_is_passing)(Ledger *self, const StackSet *set, const char *message);

    /* Instances, without their overrides. */
    Instance *(*instance)(Ledger *self, Id set_id, Place place);
    PageReader instances;
    int (*count_instances)(Ledger *self, Id set_id, int most); /* stops counting at `most` */
    int (*count_in_account)(Ledger *self, Id set_id, const char *account_id);
    /* Returns the stack retained when the account left the scope, in an Instance with no id. */
    Instance *(*left_behind)(Ledger *self, Id set_id, Place place);
    /* Whether the instance's overrides are not those of the inputs. False if there are none. */
    bool (*overrides_differ)(Ledger *self, Id set_id, const Instance *instance, Id inputs_id);

    /* Restrictions, as they are now. The records are borrowed until the next commit. */
    Restrictions (*restrictions)(Ledger *self, const StackSet *set, Place place);
    bool (*is_in_force)(Ledger *self, Id restriction_id);
    /* Changes when a restriction comes into force, or goes out of it. 0 if none is in force. */
    guint64 (*restriction_mark)(Ledger *self);
    GPtrArray *(*to_catch_up)(Ledger *self, Id set_id); /* operations, oldest first */
    PageReader passed_over; /* the instances whose catch_up_id is that operation */

    /* The organization, as it is now. */
    bool (*knows_organization)(Ledger *self); /* a restore does not */
    /* Returns CAUSE_SUSPENDED, CAUSE_MISSING or CAUSE_DEPARTED, or NULL for an active account. */
    const char *(*inactivity)(Ledger *self, const char *account_id);
    /* Whether the account's name, OU or tags are no longer what they were at the task's request. */
    bool (*account_differs)(Ledger *self, const Task *task);
    unsigned (*coverage)(Ledger *self, const Operation *operation, Place place);
    /* Returns a bit for each of the operation's waves whose condition the place meets. */
    guint32 (*wave_mask)(Ledger *self, const Operation *operation, Place place);
    /* Returns why the operation's actor may no longer run it in the account, or NULL. If
       `account_id` is NULL, it checks the right to run the operation at all. */
    char *(*denial)(Ledger *self, const StackSet *set, const Operation *operation,
                    const char *account_id);

    /* Inputs, and each stack's history of earlier inputs. */
    InputsMark (*inputs)(Ledger *self, Id inputs_id);
    FreshInputs (*fresh_inputs)(Ledger *self, const StackSet *set, const Task *task,
                                InputsSource source);
    /* Returns the instance of `other` whose outputs `revision` takes at the place, or NULL. */
    Instance *(*output_source)(Ledger *self, Id set_id, int revision, const StackSet *other,
                               Place place);
    /* `inputs_id` may be 0, which stands for inputs with no overrides. */
    bool (*same_overrides)(Ledger *self, Id inputs_id, Id other_id);
    /* Whether `canary` has every override that changed from `earlier` (may be 0) to `later`. */
    bool (*shares_new_overrides)(Ledger *self, Id canary, Id earlier, Id later);
    /* Whether the two inputs agree on each output of another set that both take. */
    bool (*same_outputs)(Ledger *self, Id inputs_id, Id other_id);
    /* False if the inputs' revisions are known to differ in their engine's name or version. Either
       id may be 0. */
    bool (*same_engine)(Ledger *self, Id inputs_id, Id other_id);
    /* Whether the revision would give the instance anything but its last good inputs. */
    bool (*would_change)(Ledger *self, const StackSet *set, int revision, const Instance *instance);
    /* Whether revision `later` keeps anything that revision `changed` altered in `base`. */
    bool (*carries)(Ledger *self, Id set_id, int base, int changed, int later);
    /* Returns a HistoryStep for `inputs_id`, and then one for each of the stack's inputs, newest
       first. May return NULL if no stack of the set has ever been reshaped. */
    GPtrArray *(*templates)(Ledger *self, Id set_id, const Stack *stack, Id inputs_id);
    /* For an instance on the latest revision, returns which of BEHIND_ACCOUNT and BEHIND_OUTPUTS
       hold. It writes nothing. */
    unsigned (*stale_values)(Ledger *self, const StackSet *set, const Instance *instance);
    Id (*replaced_by)(Ledger *self, Id stack_id, Id operation_id);
    Id (*inputs_up_to)(Ledger *self, Id stack_id, int revision);
    /* Returns the last operation to change the instances if it changed only overrides, or 0. */
    Id (*last_override_change)(Ledger *self, Id set_id, int revision);

    /* Plans. */
    /* Returns the marks of the preview's plan for the place, if that plan is still saved. */
    Plan *(*saved_plan)(Ledger *self, const char *preview, Place place);
    Plan *(*plan)(Ledger *self, Id task_id);
    PlanCounts (*plan_counts)(Ledger *self, Id operation_id);
    /* Returns a text that changes whenever the place gets a new state or a retained stack. */
    char *(*state_mark)(Ledger *self, Id set_id, Place place, Id stack_id);
    char *(*warnings)(Ledger *self, Id task_id); /* the hooks' warnings, or NULL */
    /* Describes a check's findings if any of them were set apart as known drift; or returns NULL.
     */
    char *(*known_drift)(Ledger *self, Id task_id);
    /* Whether the task's plan only does what the plan of `approved_id` still had to do. */
    bool (*plan_is_remainder)(Ledger *self, Id task_id, Id approved_id);

    /* Reviews. */
    /* Returns the previews that the operation's review has of the set, under its present executor.
     */
    GPtrArray *(*review_previews)(Ledger *self, const StackSet *set, const Operation *operation);
    /* Returns the review's previews that are unfinished, of all its sets, oldest first. */
    GPtrArray *(*unfinished_of_review)(Ledger *self, const char *review);
    /* Whether each change in the task's plan is also in the plan of `shown_id`. */
    bool (*plan_is_within)(Ledger *self, Id task_id, Id shown_id);

    /* Changes. */
    GPtrArray *(*changes)(Ledger *self, Id set_id); /* oldest first */
    bool (*change_touches)(Ledger *self, Id change_id, Id operation_id);
    PageReader members;
    Member *(*member)(Ledger *self, Id change_id, Place place);
    int (*count_members)(Ledger *self, Id change_id, int wave, MemberState state);

    /* Describes what was found unreadable since the last call and how to recover, or returns NULL.
       The fields of a damaged record must not be trusted. */
    char *(*damage)(Ledger *self);

    /* Writes. */
    void (*save_set)(Ledger *self, const StackSet *set); /* saves only the revision numbers */
    void (*save_revision)(Ledger *self, Id set_id, int number, RevisionState state);
    /* Adds the operation's targets to the scope, or takes them out. */
    void (*save_scope)(Ledger *self, const Operation *operation, bool include);
    /* Gives the set the guards that the operation proposes. */
    void (*save_guards)(Ledger *self, const Operation *operation);
    void (*delete_set)(Ledger *self, Id set_id);

    /* Stores the operation with the regions of its origin. Returns the stored record. */
    Operation *(*add_operation)(Ledger *self, const Operation *operation);
    void (*save_operation)(Ledger *self, const Operation *operation);
    void (*save_accepted_up_to)(Ledger *self, Id operation_id, Id task_id); /* 0 once it is whole */
    void (*take_on)(Ledger *self, Operation *operation); /* records this engine as its driver */
    void (*mark_overtaken)(Ledger *self, Id operation_id);
    void (*set_actor)(Ledger *self, Operation *operation, const void *actor);
    void (*add_notice)(Ledger *self, Operation *operation, const char *text);
    void (*add_verdict)(Ledger *self, Id operation_id, const Verdict *verdict);
    void (*notify)(Ledger *self, Notice notice, const StackSet *set, const Operation *operation);

    void (*add_task)(Ledger *self, const Task *task);
    void (*set_task_inputs)(Ledger *self, Task *task, Id inputs_id);
    void (*set_task_wave)(Ledger *self, Id task_id, int wave);
    /* Marks the task as running, under a new attempt id. `stack_id` is 0 for a read-only task. */
    void (*begin_attempt)(Ledger *self, Task *task, TaskStep step, Id stack_id);
    /* Saves the task's reason and its fields for retries. */
    void (*save_retries)(Ledger *self, const Task *task);
    /* A failed task with no cause gets a failure group, which is derived from its reason. */
    void (*finish_task)(Ledger *self, Task *task, TaskStatus status, int order);

    /* Creates the instance with the task's overrides. A `stack_id` of 0 means a new stack. */
    void (*add_instance)(Ledger *self, const Operation *operation, const Task *task, Id stack_id);
    void (*save_instance)(Ledger *self, const Instance *instance); /* does not save the stack */
    /* Gives the instance the overrides of `inputs_id`. Returns whether its overrides changed. */
    bool (*set_overrides)(Ledger *self, const Operation *operation, const Instance *instance,
                          Id inputs_id);
    void (*remove_instance)(Ledger *self, Id set_id, const Instance *instance, bool retain,
                            bool left_scope);
    void (*save_stack)(Ledger *self, const Stack *stack);
    void (*push_history)(Ledger *self, const Stack *stack, Id operation_id, bool incidental);
    void (*pop_history)(Ledger *self, Id stack_id, Id inputs_id);

    void (*keep_log)(Ledger *self, const Task *task, Id stack_id, const Result *result);
    void (*keep_state)(Ledger *self, Stack *stack, const Result *result); /* sets resource_count */
    void (*begin_plan)(Ledger *self, Id operation_id, const Plan *marks);
    void (*keep_plan)(Ledger *self, const Operation *operation, const Task *task,
                      const Result *result, Keeping keeping);
    /* Gives the task a copy of another task's plan. The original then counts as lapsed. */
    void (*take_over_plan)(Ledger *self, const Task *task, Id from_task_id);
    void (*mark_reviewed)(Ledger *self, Id task_id);
    void (*discard_plans)(Ledger *self, const char *operation_uuid);

    void (*save_change)(Ledger *self, Change *change); /* fills in a new change's id */
    void (*delete_change)(Ledger *self, Id change_id);
    void (*save_member)(Ledger *self, Id change_id, const Member *member);
    void (*set_member_wave)(Ledger *self, Id member_id, int wave);
    void (*delete_member)(Ledger *self, Id change_id, Place place);

    /* Effects. Each start, reattachment and health check is answered by one result. */
    int (*capacity)(Ledger *self, const StackSet *set); /* jobs at once; 0 if none can run here */
    MemoryNeed (*memory_need)(Ledger *self, const StackSet *set, const Operation *operation);
    void (*start_job)(Ledger *self, const JobOrder *order, bool reattaches);
    void (*call_off)(Ledger *self, const StackSet *set, const char *attempt_id, CallOff how);
    void (*check_health)(Ledger *self, const StackSet *set, const Operation *operation);
    void (*read_directory)(Ledger *self); /* safe to repeat; a step follows when it has ended */
};

static inline bool has_undeployed_overrides(Ledger *ledger, Id set_id, const Instance *instance)
{
    return ledger->overrides_differ(ledger, set_id, instance, instance->stack.good_inputs_id);
}

/* Returns the reason for a task that fails because a record is damaged. */
char *damage_at(Place place, const char *damage);

/* A position in a paged list. */
typedef struct {
    Ledger *ledger;
    PageReader read;
    Id owner;
    Id after;
    GPtrArray *page;
    guint index;
} Cursor;

/* Returns the next record, which is borrowed until the next call, or NULL at the end. */
void *cursor_next(Cursor *cursor);
void cursor_clear(Cursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cursor, cursor_clear)

/* Iterates over one of the ledger's paged lists, declaring `Type *item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Type and item are names, not expressions */
#define EACH_RECORD(Type, item, from, list, owner_id)                                              \
    for (g_auto(Cursor) item##_cursor = {from, (from)->list, .owner = owner_id};                   \
         item##_cursor.ledger; item##_cursor.ledger = NULL)                                        \
        for (Type *item = NULL; (item = cursor_next(&item##_cursor));)
/* NOLINTEND(bugprone-macro-parentheses) */
