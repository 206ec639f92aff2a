/* The resources in a decoded state, as RFS lists them. */
#pragma once

#include "support/json.h"

/* An attribute is masked if the state marks it, or if it repeats a marked value or one of
 * `secrets`. */
json_t *state_resources(const json_t *state, const GPtrArray *secrets);
/* Maps the address of each resource instance, data sources too, to {"shown", "attributes"}. Only
   "shown", which is the address again, is masked. */
json_t *state_addresses(const json_t *state, const GPtrArray *secrets);
