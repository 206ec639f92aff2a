/* Asks Git about a work tree, in two runs. Git writes nothing, contacts nothing, and runs none of
   the repository's hooks, filters or monitors. */
#pragma once

#include "cli/provenance/sources.h"

/* Returns a provenance with whichever of "repository", "commit" and "dirty" Git can tell. */
json_t *git_describe(const char *work_tree, const Sources *sources);

/* Whether the work tree's own files say that it is at `commit`. It runs nothing, so it serves
   where Git is missing or distrusts the owner. */
bool git_is_at(const char *work_tree, const char *commit);
