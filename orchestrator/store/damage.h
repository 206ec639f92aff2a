/* Stored values that cannot be read. Unlike a failure of the database, damage belongs to one row,
   and need only stop whatever rests on that row. */
#pragma once

#include "store/store.h"

/* From now on damage does not fail this connection. The value reads as empty, and the caller must
   ask store_take_damage before it acts on what it has read. */
void store_tolerate_damage(Store *store);
/* What was found since the last call, with the way back; or NULL. */
char *store_take_damage(Store *store);

bool store_has_damage(const Store *store);

/* For the store's own files. */
void store_note_damage(Store *store, const char *table, const char *column);
