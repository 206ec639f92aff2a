/* Shows why a revision has not been promoted. */
#pragma once

#include "support/json.h"

/* Prints a "promotion_hold" of the set, with the first instances that lack the revision. */
void promotion_print_hold(const char *set_name, const json_t *hold);
