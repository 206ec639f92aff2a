/* Helpers for the commands that work in one project: the caller's account, in --region. */
#pragma once

#include "cli/cli.h"

/* Returns "/v1/PROJECT_ID/" followed by `collection`. */
char *project_path(Cli *cli, const char *collection, GError **error);
/* Joins `path`, the escaped `name` (which may be NULL) and `rest`. */
char *path_below(const char *path, const char *name, const char *rest);
/* Returns the /stackfan counterpart of an RFS path. */
char *stackfan_path_for(const char *path);

/* Gets the files at a route. Writes them to --output, or prints the only one. */
bool project_pull_files(Cli *cli, const char *rfs_path, GError **error);
