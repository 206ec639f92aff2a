/* A database's format is the number of migrations that it has had. */
#pragma once

#include "store/store.h"

/* The format that this version writes. */
int format_latest(void);
int store_format(Store *store);
/* Refuses a database from a newer version. */
bool format_check_known(Store *store, GError **error);
