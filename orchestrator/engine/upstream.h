/* The values that an instance takes from the outputs of its set's dependencies. */
#pragma once

#include "lifecycle/ledger.h"
#include "store/store.h"

typedef struct StoreLedger StoreLedger;

/* Returns the values for `place`, in the form of stored values. Until every dependency has deployed
   successfully and has the outputs, returns NULL and sets *reason. No placeholder is ever used. */
json_t *upstream_values(Store *store, const StackSet *set, const Revision *revision, Place place,
                        char **reason);

/* Returns the values from the outputs that the dependencies last had, whether or not their last
   deployments succeeded. Leaves out any that are missing. */
json_t *upstream_last_values(Store *store, const StackSet *set, const Revision *revision,
                             Place place);

/* Adds `values` to the inputs and to their hash. Takes ownership of `values`. */
void upstream_complete(Inputs *inputs, json_t *values, const Vault *vault);

/* Returns the place at which an instance at `own` finds the dependency. Borrows both arguments. */
Place upstream_place(const json_t *dependency, Place own);

/* Like upstream_values, for a task of a review. An output that the review would change is never
   taken. If it returns NULL, `fresh` has the obstacle. */
json_t *upstream_values_for_review(const StoreLedger *ledger, const StackSet *set,
                                   const Revision *revision, const Task *task, FreshInputs *fresh);
