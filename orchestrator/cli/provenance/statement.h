/* The provenance that a command states with its writes. */
#pragma once

#include "cli/options/arguments.h"
#include "support/json.h"

/* Starts to note the command's files, with those that its options name. */
void statement_begin(const Arguments *arguments);
void statement_end(void);

/* Returns what is known of the files noted so far, or NULL. It is worked out once, when there first
   are any, and that never fails. Borrowed. */
const json_t *statement_get(void);
/* From now on states that link, which may be NULL, unless it has one. */
void statement_offer_link(const char *pull_request);
