/* Trees of files. Each file is kept once, however many revisions and catalog versions have it. */
#pragma once

#include "store/store.h"
#include "support/bundle.h"

/* Replaces a stored copy that is damaged. */
void bundles_insert(Store *store, const char *digest, const Bundle *files);
bool bundles_exist(Store *store, const char *digest);
/* An incomplete bundle is reported as damage; see store/sqlite/damage.h. */
Bundle *bundles_get(Store *store, const char *digest);
/* Reads only the files that say where the template and its modules came from. */
Bundle *bundles_get_records(Store *store, const char *digest);
void bundles_drop_unused(Store *store);
