/* A manifest file, as the body of a PlanManifest request. docs/reference/manifests.md describes the
 * format.
 */
#pragma once

#include "cli/cli.h"

/* Also reads the templates and variable files that the manifest names. Errors have the file and
   line, and each part of the result has an "origin" for the server's errors. `cli` may be NULL; see
   cli/templates.h. */
json_t *manifest_read(const char *path, Cli *cli, bool upgrade, GError **error);
