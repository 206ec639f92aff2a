/* Upgrades a database, and makes whole copies of it. */
#pragma once

#include "store/sqlite/format.h"

/* Ends the name of the copy that a migration leaves beside the database. */
#define MIGRATION_COPY_SUFFIX ".before-upgrade"

/* Writes one snapshot to a private file, whole or not at all. Writers need not wait. */
bool store_copy(Store *store, const char *path, GError **error);

/* Reads all of a restored copy. */
bool store_check_pages(Store *store, GError **error);

/* Brings it to this version's format, having copied it if it holds anything. */
bool migration_run(Store *store, GError **error);
