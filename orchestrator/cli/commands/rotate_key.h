/* The command `rotate-key`, which BACKUP_COMMANDS lists. */
#pragma once

#include "cli/cli.h"

bool rotate_key_run(Cli *cli, GError **error);
