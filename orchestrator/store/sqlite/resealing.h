/* Moves a database from one key to the next. The sealed columns are found in the schema itself, as
   all those that can hold a BLOB, so a new table needs nothing here. */
#pragma once

#include "store/store.h"

/* The record of the last rotation, or NULL if there has been none. It is the value by which a key
   is known to fit the database, so writing it is the moment at which the key changes. */
json_t *store_key_record(Store *store);
/* Call it in a write transaction. Seals the record with `vault`, and not with the store's own. */
void store_put_key_record(Store *store, const Vault *vault, const json_t *record);

typedef struct {
    gint64 earlier; /* sealed under another key than the present one */
    gint64 damaged; /* no key opens them */
} SealedCounts;

/* Reads every sealed value, in one snapshot. */
SealedCounts store_count_sealed(Store *store);

/* Seals each earlier value again, in short transactions, and returns how many it did. It stops once
   `cancel_fd` is readable. Meanwhile SQL can copy an earlier value into a row that it has passed,
   so only a count proves that none is left. */
gint64 store_reseal(Store *store, int cancel_fd);

/* Empties the write-ahead log, which may hold earlier values, unless a reader is using it. */
void store_clear_log(Store *store);
