/* The organization's snapshot. */
#pragma once

#include "store/store.h"

void organization_save(Store *store, const Org *org, const char *version);
/* NULL if there is none. */
Org *organization_load(Store *store);
/* Returns the directory_version that the snapshot was read from, or NULL. */
char *organization_version(Store *store);
