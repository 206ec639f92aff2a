#pragma once

#include "cli/cli.h"

/* From the variable that --password-env names, or else from the terminal. Borrowed. */
const char *read_password(const Cli *cli, GError **error);
