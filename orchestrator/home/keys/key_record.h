/* What the database remembers of its last rotation, sealed under the present key: {"legacy" (see
   vault_legacy), "time", "complete", "previous_key_file", "earlier_ids" (the oldest first)}. So the
   present key alone opens a backup or a copy, even one that was made in the middle of a rotation.
 */
#pragma once

#include "support/json.h"
#include "support/vault.h"

typedef struct Store Store;

/* Gives a newly opened vault what the home's earlier keys have left to it. */
bool key_record_adopt(Store *store, Vault *vault, GError **error);

/* The record that the key after `present` starts with. `last` may be NULL. */
json_t *key_record_next(const json_t *last, const Vault *present, const char *previous_key_file);
/* Until when the previous key still opens download links. */
gint64 key_record_grace_end(const json_t *record);
/* `record` may be NULL. */
bool key_record_is_unfinished(const json_t *record);
