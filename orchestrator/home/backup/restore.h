/* Makes a new home from a backup. */
#pragma once

#include "support/json.h"

/* `home` must be missing or empty, but for the key. `key_file` may be NULL if the key is there, or
   where the original home had it. The home appears whole or not at all.

   Returns {"home", "backup_time", "key_file", "stack_sets", "stopped_operations",
   "inoperable_instances", "missing_paths", "keys", "users", "keys_revoked"}, and
   "organization_file" if it now reads the backup's copy. The keys and users are those that the
   backup has as unrevoked, whether or not `revoke_keys` then revokes them. */
json_t *restore_home(const char *home, const char *file, const char *key_file, bool revoke_keys,
                     GError **error);
