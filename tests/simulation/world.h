/* The simulation's world: two sets, a small organization, a cloud, and what a home would store.
   All of it is plain data, so that a commit can be undone by copying. */
#pragma once

#include "lifecycle/lifecycle.h"

enum {
    SETS = 2,
    ACCOUNTS = 5,
    REGIONS = 2,
    PLACES = ACCOUNTS * REGIONS,
    MOST_OPERATIONS = 240,
    MOST_REVISIONS = 48,
    MOST_INPUTS = 1024,
    MOST_STACKS = 256,
    MOST_HISTORY = 48,
    MOST_CHANGES = 160,
    MOST_JOBS = 512,
    MOST_REVIEWS = 32,
    MOST_RESTRICTIONS = 64,
    CONTENT_PARTS = 3,         /* see model_part */
    NOTHING = -1,              /* in place of a content */
    ENGINE_WEIGHT = 100000000, /* in model_content */
    TASK_IDS = 16,             /* the task ids reserved for each operation */
    MAX_AGE = 60000,
    RETRY_DELAY = 4, /* seconds, like the next */
    RETRY_JOINERS_FOR = 300,
    PEOPLE = 3,
    LIMITED_PERSON = 2, /* may be limited to /dev */
    AUDITOR = PEOPLE,   /* an extra person who only approves */
};

typedef enum {
    DEV,
    PROD,
    OUTSIDE,
    UNITS
} UnitId;

typedef struct {
    UnitId unit;
    bool suspended;
    bool departed;
} ModelAccount;

/* Targets and scopes: a bit for each place, under each OU that its account could be in. */
typedef guint32 Area;
#define AREA_BIT(place, unit) ((Area)1 << ((place)*UNITS + (unit)))
#define ACCOUNT_AT(place) ((place) / REGIONS)

/* The waves that sets and requests choose from. PLANS[0] has no waves. */
typedef struct {
    const char *name;
    int count;
    Wave waves[2];
    bool only_dev; /* the first wave has the condition ou=/dev */
    bool only_r1;  /* it has the condition region=r1 */
} WavePlan;
extern const WavePlan PLANS[];
extern const int PLAN_COUNT;

typedef struct {
    int template_id; /* each odd id moves resources, and later templates keep the move */
    int value;
    int prod_value; /* the value that a rule gives /prod, or 0 */
    bool depends;   /* the set takes an output of the other set */
    int engine;     /* 0 or 1; a change of it shows in no plan */
} Definition;

typedef struct {
    Definition definition;
    RevisionState state;
} ModelRevision;

typedef struct {
    int set;
    int revision;
    int override; /* 0 for none, like the next two */
    int rule_value;
    int output;
} ModelInputs;

typedef struct {
    Id inputs_id;
    Id replaced_by;
    bool reshaped;
    bool incidental;
    int order;
} HistoryRow;

typedef struct {
    Stack stack;
    int version; /* the version of its state */
    int output;
    bool damaged;
    int depth;
    HistoryRow history[MOST_HISTORY];
} ModelStack;

typedef struct {
    Id id; /* 0 if there is none */
    Id stack_id;
    int override;
    char placement[2];
    InstanceStatus status;
    bool dormant;
    bool unsettled;
    Id latest_operation_id;
    Id changed_by;
    LastJob last_job;
    Id failed_operation_id;
    bool failed_to_reapply;
    bool region_disabled;
    Id catch_up_id;
    InstanceStatus status_before;
    Id operation_before;
    gint64 create_time;
} ModelInstance;

typedef struct {
    int latest;
    int promoted;
    int revision_count;
    ModelRevision revisions[MOST_REVISIONS];
    Area scope;
    int plan;
    Approval approval;
    bool separate_approver;
    bool promotes_within_tolerance;
    bool parallel;
    bool auto_rollback;
    bool has_hooks;
    bool auto_deploys; /* if not, only `reconcile` follows the organization */
    bool destroys_leavers;
    bool restored;
    bool skips_disabled_regions;
    int home; /* 1 + the index of its home region; 0 if it has none */
    int retries;
    Preferences preferences;
    ModelInstance instances[PLACES];
    Id retained[PLACES];    /* the last stack retained at each place */
    Id left_behind[PLACES]; /* the last one retained because its account left the scope */
} ModelSet;

typedef struct {
    Approval approval;
    bool separate_approver;
    int plan;
    bool destroys_leavers;
} ModelGuards;

/* What a plan shows. */
typedef struct {
    int before; /* a content, like the next */
    int after;
    bool repairs; /* it puts drift right */
} Difference;

typedef struct {
    Task task; /* its texts are static, and its reason is THROTTLED or NULL */
    int place;
    int attempt;
    bool had_job;
    /* Its plan: */
    bool has_plan;
    bool is_saved;
    bool changes;
    bool destructive;
    bool is_reviewed;
    Difference difference;
    char inputs_hash[sizeof(InputsMark){0}.hash];
    char state_mark[24];
} ModelTask;

typedef struct {
    Operation operation; /* its texts are static, but for the message */
    char message[96];
    Area targets;
    Area scope_before;  /* the scope before a deletion that a person asked for */
    ModelGuards guards; /* that it proposes */
    int actor;
    bool is_driven;
    Id accepted_up_to; /* a task, while its acceptance has pages left */
    Preferences preferences;
    int task_count;
    ModelTask tasks[PLACES];
    int verdict_count;
    Verdict verdicts[4];
} ModelOperation;

typedef struct {
    Id id;
    int wave;
    MemberState state;
    bool awaits_canary;
    bool has_content;
    char content[24];
} ModelMember;

typedef struct {
    Change change; /* its id is 0 once it is deleted */
    ModelMember members[PLACES];
} ModelChange;

/* All that a commit covers. Ids are indexes, from 1. */
typedef struct {
    ModelSet sets[SETS];
    int operation_count;
    int inputs_count;
    int stack_count;
    int change_count;
    int serial; /* numbers the attempts, instances and history rows */
    ModelOperation operations[MOST_OPERATIONS];
    ModelInputs inputs[MOST_INPUTS];
    ModelStack stacks[MOST_STACKS];
    ModelChange changes[MOST_CHANGES];
} Records;

typedef enum {
    JOB_APPLIES,
    JOB_DESTROYS,
    JOB_PLANS,
    JOB_CHECKS_HEALTH,
} JobRole;

typedef struct {
    int attempt;
    JobRole role;
    Id operation_id;
    int place;
    int wave;
    TaskStep step;
    Id inputs_id;
    Id stack_id;
    bool plans_destroy;
    EnginePin pin;
    bool is_doomed;   /* its state could not be read */
    bool is_attached; /* the present engine will get its result */
    bool is_called_off;
    bool is_withdrawn; /* it may turn out not to have begun */
    bool was_tracked;  /* the state that it was given has resources */
    bool lacks_region; /* when it started */
    /* Once it has ended: */
    bool has_ended;
    Result result;
    int resource_count;
    bool found_changes;
    bool found_destruction;
    Difference difference;
} ModelJob;

/* What really exists at one place of a set. */
typedef struct {
    bool exists;
    int content; /* see model_content; 0 if a job left it half done */
    int template_id;
    bool drifted;
} Resources;

/* What a manifest says of a set. It has no areas if the manifest leaves the set out. */
typedef struct {
    Definition definition;
    Area targets;
    Area dropped;
    OperationKind removal;
} WantedSet;

typedef struct {
    WantedSet sets[SETS];
} ModelManifest;

typedef struct {
    Restriction record; /* its texts are static, and a set_id of 0 stands for both sets */
    Area area;
    int place; /* of a checkout */
} ModelRestriction;

typedef struct Oracle Oracle;

typedef struct {
    Ledger ledger; /* first, so that its functions find the world */
    Records records;
    Lifecycle *lifecycle;
    Oracle *oracle;
    GString *story; /* NULL unless the history is being printed */
    guint64 random;

    gint64 now;
    ModelAccount truth[ACCOUNTS];
    ModelAccount accounts[ACCOUNTS]; /* as the directory was last read */
    gint64 read_time;
    bool directory_is_down;
    bool reading_has_failed;
    bool revoked[PEOPLE];
    guint32 disabled;  /* the places whose accounts have not enabled their regions */
    int memory_budget; /* 0 for none */
    bool is_calm;      /* no more faults */
    int bad_value;     /* a value that makes jobs fail in some places, and health checks too */
    int next_value;
    int next_template;
    struct {
        Id id;
        Seen seen;
    } late; /* what the last reviewer saw */
    Id damaged_instance;
    bool met_damage;
    bool has_manifests;    /* among its actions */
    bool has_restrictions; /* likewise, with retries and hands-on repair */
    bool has_limits;       /* likewise */
    bool is_limited;       /* LIMITED_PERSON is, now */
    guint32 throttled;     /* the places whose jobs often meet a passing error */
    int restriction_count;
    ModelRestriction restrictions[MOST_RESTRICTIONS]; /* by id, from 1 */
    int review_count;
    ModelManifest manifests[MOST_REVIEWS]; /* by review, from 1 */

    Resources cloud[SETS][PLACES];
    int job_count;
    ModelJob jobs[MOST_JOBS];

    /* Effects that wait for the commit: */
    int start_count;
    ModelJob starts[MOST_JOBS];
    int call_off_count;
    struct {
        int attempt;
        CallOff how;
    } call_offs[MOST_JOBS];
    bool wants_directory;
} World;

static const int JOB_MEMORY[SETS] = {100, 300};

extern const char *const ACCOUNT_IDS[ACCOUNTS];
extern const char *const REGION_NAMES[REGIONS];
extern const char *const SET_NAMES[SETS];
extern const char *const PEOPLE_NAMES[PEOPLE + 1];

#define THROTTLED "it was throttled"

#define WORLD(self) ((World *)(self))

Place model_place(int place);
int model_place_index(Place place);
/* Returns a static string. */
const char *model_uuid(Id operation_id);
const char *model_review_uuid(int review); /* likewise; NULL for 0 */
Id model_id(const char *uuid);
ModelOperation *model_operation(World *world, Id id);
ModelSet *model_set(World *world, Id id);
ModelStack *model_stack(World *world, Id id);
ModelTask *model_task_at(ModelOperation *operation, int place);
/* The index of an operation's or change's waves in PLANS. */
int model_plan(const char *waves);
/* The place of the account's home instance; `place` itself if the set has no home region. */
int model_home_of(const ModelSet *set, int place);
/* These two use the directory's last reading. */
bool model_covers(const World *world, Area area, int place);
bool model_is_active(const World *world, int place);

Id model_intern(World *world, ModelInputs inputs);
/* Returns the inputs for the account as it is now, without the other set's output. */
ModelInputs model_compose(const World *world, int set, int revision, int place, int override);
const Definition *model_definition(const World *world, Id inputs_id);
/* Returns a number that is equal for inputs that give a job the same values. It is never 0. */
int model_content(const World *world, Id inputs_id);
/* Returns a content's value, output or template, which a plan shows as changes of their own. */
int model_part(int content, int part);
/* Returns the output that an instance of `set` would take at `place`, or 0 if there is none. */
int model_upstream_output(World *world, int set, int place);
/* The same for a review's task, which takes no output that the review would change. */
int model_output_for_review(World *world, const Task *task, bool *is_deferred);
ModelGuards model_guards(const ModelSet *set);
/* Whether the operation's actor lacks the account; or, for -1, some account. */
bool model_is_beyond_limit(World *world, Id operation_id, int account);
bool model_is_in_force(const World *world, const ModelRestriction *restriction);
/* Returns the newest restriction of the kind that is in force at the place, or NULL. */
const Restriction *model_restriction(const World *world, int set, int place, RestrictionKind kind);
/* Returns the earliest time at which a task is to be tried again, or 0. */
gint64 model_next_retry(World *world);

/* Returns a random number from 0 to `bound` - 1. */
int world_pick(World *world, int bound);
bool world_chance(World *world, int percent);
G_GNUC_PRINTF(2, 3) void world_tell(World *world, const char *format, ...);

/* Adds the set's changes to the story. Each member is shown with its wave, the initial of its
   state, and * if it awaits a canary. */
void model_tell_changes(World *world, Id set_id);

void model_bind_records(Ledger *ledger);
void model_bind_instances(Ledger *ledger);
void model_bind_changes(Ledger *ledger);
void model_bind_jobs(Ledger *ledger);
void model_bind_reviews(Ledger *ledger);
void model_bind_restrictions(Ledger *ledger);
void model_bind_retries(Ledger *ledger);
