/* Stored values that cannot be read. Unlike a failure of the database, damage belongs to one row,
   and need only stop whatever rests on that row. */
#pragma once

#include "store/store.h"

/* From now on damage does not fail this connection. The value reads as empty, and the caller must
   ask store_take_damage before it acts on what it has read. */
void store_tolerate_damage(Store *store);
/* What was found since the last call, with its owner and the way back; or NULL. */
char *store_take_damage(Store *store);

bool store_has_damage(const Store *store);

/* Tolerates damage from damage_catch to damage_caught, which returns what was found between them,
   or NULL. Nothing else hears of it. Catches nest. */
typedef struct {
    Store *store;
    bool was_tolerated;
    char *earlier;
} DamageCatch;

DamageCatch damage_catch(Store *store);
char *damage_caught(DamageCatch *catch);
void damage_drop(DamageCatch *catch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DamageCatch, damage_drop)

/* Ignores damage until the end of the block. For what only shows a record, or removes it. */
#define OVERLOOK_DAMAGE(store) g_auto(DamageCatch) overlooked G_GNUC_UNUSED = damage_catch(store)

/* For the store's own files. The row is the one that has `value` in that column. */
struct sqlite3_value;
void store_note_damage(Store *store, const char *table, const char *column,
                       const struct sqlite3_value *value);
