/* Spares a write transaction from reading the same few rows for each of its tasks.

   Nothing here can be stale. No other connection writes while this one does, and all is dropped
   when the transaction ends or writes to `inputs`, `revisions` or `catalog_items`. A damaged row is
   read again each time, so that each reader hears of it. */
#pragma once

#include "store/sqlite/sql.h"

Recent *recent_new(void);
/* Takes the connection's update hook. */
void recent_watch(Recent *recent, sqlite3 *db);
void recent_free(Recent *recent);
void recent_clear(Recent *recent);

/* As sql_one, but the record is borrowed until the next call on the store. The query may read only
   the three tables above, and take up to two numbers. */
const void *recent_one(Store *store, const char *sql, const Arg *args, RowReader read,
                       GDestroyNotify free_record);
/* The record that such a query would give, if it is at hand; else NULL. */
const void *recent_peek(const Store *store, const char *sql, const Arg *args);
/* Whether such a query finds a row. */
bool recent_exists(Store *store, const char *sql, const Arg *args);
