/* The commands to suggest after an operation. */
#pragma once

#include "cli/cli.h"

/* Needs what summary_load adds. Prints nothing if there is nothing to suggest. */
void next_steps_print(const Cli *cli, const json_t *operation);
/* Only those that end a wait for a person, for each of a list of operations. */
void next_steps_print_waits(const Cli *cli, const json_t *operations);
