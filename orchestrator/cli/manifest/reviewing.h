/* Has a manifest planned, and follows the review to its end. */
#pragma once

#include "cli/cli.h"

/* Returns the finished review's view. Ctrl-C stops its planning. */
json_t *reviewing_run(Cli *cli, const json_t *manifest, GError **error);
