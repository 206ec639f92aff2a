/* The database's format, and whole copies of it. */
#pragma once

#include "store/store.h"

/* Ends the name of the copy that a migration leaves beside the database. */
#define MIGRATION_COPY_SUFFIX ".before-upgrade"

/* How many migrations it has had. */
int store_format(Store *store);
/* Writes one snapshot to a private file, whole or not at all. Writers need not wait. */
bool store_copy(Store *store, const char *path, GError **error);

/* Reads all of a restored copy. */
bool store_check_pages(Store *store, GError **error);

/* Refuses a database from a newer version. */
bool migration_check_known(Store *store, GError **error);
/* Brings it to this version's format, having copied it if it holds anything. */
bool migration_run(Store *store, GError **error);
