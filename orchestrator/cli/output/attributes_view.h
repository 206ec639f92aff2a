/* Prints a change's attributes, and the values that differ among a group's instances. */
#pragma once

#include "cli/output/print.h"

/* Follows a name or a value that has placeholders for each instance's own words. */
#define PATTERN_MARK " (pattern)"

/* Whether all of the change's new values are unknown until apply. */
bool attributes_are_unknown(const json_t *change);
/* Whether anything in the change has variants, or tells its group from another. */
bool attributes_differ(const json_t *change);
/* Without `all`, prints only what differs in that way. */
void attributes_print(FILE *stream, const json_t *change, bool all);
