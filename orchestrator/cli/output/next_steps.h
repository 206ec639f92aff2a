/* The commands to suggest after an operation. */
#pragma once

#include "cli/cli.h"

/* `operation` must have been through summary_load. Prints nothing if it has no suggestion. */
void next_steps_print(const Cli *cli, const json_t *operation);
/* For each of `operations`, suggests only the commands that end a wait for a person. */
void next_steps_print_waits(const Cli *cli, const json_t *operations);
