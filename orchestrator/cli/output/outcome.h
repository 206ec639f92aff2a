/* Prints how an operation stands: its regions, changes and problems, and its status. */
#pragma once

#include "cli/cli.h"

/* `operation` must have been through summary_load. */
void outcome_print(const Cli *cli, const json_t *operation);
