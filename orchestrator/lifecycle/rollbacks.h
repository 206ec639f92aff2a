/* Where a rollback takes a set, and each of its instances. */
#pragma once

#include "lifecycle/ledger.h"
#include "support/error.h"

typedef struct {
    int revision;
    bool is_named; /* if so, every instance gets the revision, and keeps its overrides */
    Id undone_id;  /* if not 0, the operation whose change of overrides is undone */
} RollbackGoal;

/* `named` is the revision that the request names, or 0. Refuses a return that would close a cycle
   of dependencies. */
bool rollback_choose_goal(Ledger *ledger, const StackSet *set, int named, RollbackGoal *goal,
                          GError **error);
/* Returns false if the instance stays as it is. Otherwise sets *inputs_id to the stored inputs to
   return to, or to 0 for the goal's revision with the instance's present overrides. Screening later
   applies the rules for the account's present OU and tags. */
bool rollback_takes(Ledger *ledger, const StackSet *set, RollbackGoal goal,
                    const Instance *instance, Id *inputs_id);
