/* How an instance stands, as facts that do not depend on each other. Every list, report and
   metric takes them from here. */
#pragma once

#include "lifecycle/ledger.h"

typedef enum {
    DRIFT_NEVER_CHECKED,
    DRIFT_REPAIRED, /* the last check found drift, and a deployment has succeeded since */
    DRIFT_CLEAN,
    DRIFT_FOUND, /* it stays so until a deployment or a check shows otherwise */
    DRIFT_CHECK_FAILED,
} DriftFact;
extern const char *const DRIFT_FACT_NAMES[];

/* What an unfinished operation is doing with the instance. */
typedef enum {
    ACTIVITY_NONE,
    ACTIVITY_PROPOSED, /* the operation has not been approved */
    ACTIVITY_WAITING,
    ACTIVITY_RUNNING,
} Activity;
extern const char *const ACTIVITY_NAMES[];

/* Indexed by the number of a BEHIND_ bit. */
extern const char *const BEHIND_NAMES[];

typedef struct {
    bool failed;     /* a failure has not been put right, or its record is damaged */
    bool deployed;   /* it has had a successful deployment */
    unsigned behind; /* BEHIND_ bits; 0 unless it is deployed */
    DriftFact drift;
    Activity activity;
    const Operation *holder; /* the operation of that activity, borrowed from `unfinished` */
    const char *inactivity;  /* of its account, as the ledger gives it */
    bool exempt;
    bool checked_out;
} Facts;

/* One word for an instance, for where there is room for no more. The first five need attention,
   gravest first. */
typedef enum {
    STATE_FAILED,
    STATE_DRIFTED,
    STATE_NOT_DEPLOYED,
    STATE_BEHIND,
    STATE_CHECK_FAILED,
    STATE_RUNNING,
    STATE_WAITING,
    STATE_CURRENT,
    STATE_INACTIVE,
    STATE_EXEMPT,
    STATE_CHECKED_OUT,
    STATE_COUNT,
} InstanceState;
extern const char *const INSTANCE_STATE_NAMES[];

/* `unfinished` are the set's unfinished operations. A NULL instance stands for a place that the
   scope covers and that has none. Writes nothing. */
Facts facts_of(Ledger *ledger, const StackSet *set, const GPtrArray *unfinished, Place place,
               const Instance *instance);
/* Whether the facts have that state among others. An inactive or exempt one has no other. */
bool facts_have(const Facts *facts, InstanceState state);
/* Whether the instance could be checked for drift, and never has been. */
bool facts_await_a_check(const Facts *facts);
/* Returns the gravest state that the facts have. It is never running or waiting. */
InstanceState facts_state(const Facts *facts);
/* The same, but running and checked_out take the place of any state, and waiting of any but failed
 * and drifted. */
InstanceState facts_live_state(const Facts *facts);
