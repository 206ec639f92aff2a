/* Has a manifest planned, and follows the review to its end. */
#pragma once

#include "cli/cli.h"

#define REVIEWS_PATH "/stackfan/v1/manifest-reviews"

char *reviewing_path(const char *review_id);
/* Returns the finished review's view, and shows progress on stderr. Ctrl-C stops the planning, and
   a second one leaves without waiting for that. */
json_t *reviewing_run(Cli *cli, const json_t *manifest, GError **error);
