/* The commands to suggest after an operation. */
#pragma once

#include "cli/cli.h"

/* `operation` must have been through summary_load. Prints nothing if it has no suggestion. */
void next_steps_print(const Cli *cli, const json_t *operation);
/* Prints one list for all of `operations` and their follow-ups. It ends with `command`, unless that
   is NULL. */
void next_steps_print_after(const Cli *cli, const json_t *operations, const char *purpose,
                            const char *command);
