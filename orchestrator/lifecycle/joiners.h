/* In a set with retries, auto-deploy comes back to a new account that has met only passing errors,
   until the set's retry_joiners_for is over. */
#pragma once

#include "lifecycle/run.h"

/* Call this as an operation ends in `phase`. Returns a sentence about its joiners, or NULL. Sets
 *gives_up if the time is over for any. */
char *joiners_at_end(Run *run, Phase phase, bool *gives_up);
