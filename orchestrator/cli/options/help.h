/* --help, made from the tables of commands and flags. */
#pragma once

#include "cli/commands/commands.h"

/* All commands, or those whose first word is `group`. */
void help_print_overview(FILE *stream, const char *group);
void help_print_command(const CliCommand *command);
