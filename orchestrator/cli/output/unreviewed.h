/* The instances for which a rollout waits, because its review did not show their changes. */
#pragma once

#include "cli/cli.h"

/* Adds them to the operation's view as "unreviewed_tasks", if it has any and they can be read. */
void unreviewed_load(Cli *cli, json_t *operation);
void unreviewed_print(FILE *stream, const json_t *operation);
