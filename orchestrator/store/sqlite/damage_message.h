/* Says whose a damaged value is, and the way back. */
#pragma once

#include <sqlite3.h>

/* The row is found by the value itself, so no reader has to carry its key. */
char *damage_message(sqlite3 *db, const char *table, const char *column,
                     const sqlite3_value *value);
