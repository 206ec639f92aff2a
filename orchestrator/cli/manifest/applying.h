/* Asks for a manifest's steps, and carries them out in order. */
#pragma once

#include "cli/cli.h"

/* Prints the steps and their outcome, and sets the exit code. Under --dry-run it only prints. */
bool applying_run(Cli *cli, const json_t *manifest, GError **error);
