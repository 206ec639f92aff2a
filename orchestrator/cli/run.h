/* Checks a command line, and runs the command that it names. */
#pragma once

#include "cli/cli.h"

/* Runs one command line; argv[0] is ignored. */
ExitCode commands_run(const char *const *argv);
