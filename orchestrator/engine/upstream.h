/* What an instance takes from the sets that its own depends on. */
#pragma once

#include "store/store.h"

/* The values for `place`, as stored values are. NULL, with what it waits for in *reason, until
   every such instance has deployed successfully and has the outputs. Nothing ever stands in for
   one. */
json_t *upstream_values(Store *store, const StackSet *set, const Revision *revision, Place place,
                        char **reason);

/* Gives the inputs those values, and the hash that covers them. Takes `values`. */
void upstream_complete(Inputs *inputs, json_t *values, const Vault *vault);

/* Where the dependency of an instance at `own` is met. Borrowed from the two. */
Place upstream_place(const json_t *dependency, Place own);
