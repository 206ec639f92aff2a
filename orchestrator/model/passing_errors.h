/* Errors that are likely to go away by themselves. */
#pragma once

#include "support/json.h"

/* Whether a job's message names such an error, or matches one of `patterns`, a list that may be
   NULL. */
bool error_is_passing(const char *message, const json_t *patterns);
/* Refuses a pattern that does not compile, that sets its own limits, or that would match every
 * error. */
bool passing_patterns_check(const json_t *patterns, GError **error);
