/* Where a rollback takes a set, and each of its instances. */
#pragma once

#include "lifecycle/ledger.h"
#include "support/error.h"

typedef struct {
    int revision;
    bool is_named; /* every instance gets it, with its present overrides */
    Id undone_id;  /* or else, if it is set, the operation whose change of overrides is undone */
} RollbackGoal;

/* `named` is the revision that the request names, or 0. Refuses a return that would close a cycle
   of dependencies. */
bool rollback_choose_goal(Ledger *ledger, const StackSet *set, int named, RollbackGoal *goal,
                          GError **error);
/* False if the instance stays as it is. If not, *inputs_id are the stored inputs that it goes back
   to, or 0 if it gets the goal's revision with its present overrides. Screening puts in the rules
   for where its account stands by then. */
bool rollback_takes(Ledger *ledger, const StackSet *set, RollbackGoal goal,
                    const Instance *instance, Id *inputs_id);
