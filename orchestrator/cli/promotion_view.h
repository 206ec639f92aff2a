/* What holds a revision's promotion back. */
#pragma once

#include "cli/cli.h"

/* Prints a "promotion_hold" of the set, with the command that decides by hand. */
void promotion_print_hold(const Cli *cli, const char *set_name, const json_t *hold);
