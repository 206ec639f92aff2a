/* Makes a new home from a backup. */
#pragma once

#include "support/json.h"

/* `home` must be missing, or empty except for the key. `key_file` may be NULL if the key is in
   `home`, or where the original home had it. The home appears whole or not at all. Returns {"home",
   "backup_time", "key_file", "stack_sets", "stopped_operations", "inoperable_instances",
   "missing_paths", "keys", "users", "keys_revoked"}, and "organization_file" if the new home reads
   the backup's copy. "keys" and "users" list those that are unrevoked in the backup, even if
   `revoke_keys` then revokes them. `reason` is for the audit log, and may be NULL. */
json_t *restore_home(const char *home, const char *file, const char *key_file, bool revoke_keys,
                     const char *reason, GError **error);
