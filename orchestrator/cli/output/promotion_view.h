/* What holds a revision's promotion back. */
#pragma once

#include "support/json.h"

/* Prints a "promotion_hold" of the set, with the first instances that lack the revision. */
void promotion_print_hold(const char *set_name, const json_t *hold);
