/* Prints a change's attributes, and the values that differ among a group's instances. */
#pragma once

#include "cli/output/print.h"

/* Whether anything in the change has variants. */
bool attributes_differ(const json_t *change);
/* Without `all`, prints only what has variants. */
void attributes_print(FILE *stream, const json_t *change, bool all);
