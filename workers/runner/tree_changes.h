/* Records what a template's programs did to a directory, and does the same to another copy of it.
   No program may be running in the directory. Links are copied as links and never followed, and
   FIFOs, sockets and devices are left out. */
#pragma once

#include "support/json.h"

/* Returns {path: what identifies its present content} for all that lies below `top`. */
json_t *tree_snapshot(const char *top, GError **error);

/* Returns what was created, changed or removed since the snapshot, but for the paths in the array
   `except`. Fails past MAX_PLAN_FILES_BYTES or MAX_PLAN_FILES. */
GBytes *tree_changes_capture(const char *top, const json_t *snapshot, const json_t *except,
                             GError **error);

/* Changes nothing outside `top`, whatever `changes` holds. */
bool tree_changes_restore(const char *top, GBytes *changes, GError **error);
