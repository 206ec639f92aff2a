/* Keeps the files that a backup would hold in the database, so that a copy of it is a whole home.
 */
#pragma once

#include "home/config/config.h"
#include "support/json.h"

typedef struct Store Store;

/* Stores the files that have changed, and a manifest with the time. The manifest is a backup's,
   with "holds_jobs" and "left_out". Unless `always`, writes nothing if no file has changed. */
bool carried_files_save(Store *store, const char *home, const Config *config, bool always,
                        GError **error);
/* Notes that jobs no longer wait for the copy, if the manifest says that they do. */
bool carried_files_end_hold(Store *store, GError **error);

/* Writes the files below `directory`, as backup_file_unpack does. Damaged ones are added to
 * `left_out`. */
bool carried_files_unpack(Store *store, const char *directory, json_t *left_out, GError **error);
