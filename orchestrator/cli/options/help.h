/* --help, made from the tables of commands and flags. */
#pragma once

#include "cli/commands/commands.h"

/* Lists all commands, or only those whose first word is `group` if that is not NULL. */
void help_print_overview(FILE *stream, const char *group);
void help_print_command(const CliCommand *command);
