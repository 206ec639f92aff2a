/* Makes a new home from a backup, or from a continuous copy. */
#pragma once

#include "support/json.h"

typedef struct {
    const char *home;     /* must be missing, or empty except for the key */
    const char *key_file; /* may be NULL if the key is in `home`, or where the original had it */
    bool revoke_keys;
    const char *reason; /* for the audit log; may be NULL */
} RestoreRequest;

/* The home appears whole or not at all. Returns {"home", "backup_time", "key_file", "stack_sets",
   "stopped_operations", "inoperable_instances", "missing_paths", "keys", "users", "keys_revoked"},
   with "organization_file" if the new home reads the backup's copy, and "needs_replica" if its
   config.yaml has a replica. "keys" and "users", with people, list those that are live in the
   backup, even if `revoke_keys` then revokes them. */
json_t *restore_from_file(const RestoreRequest *request, const char *file, GError **error);
/* The same, with "left_out" and "knows_every_job". */
json_t *restore_from_replica(const RestoreRequest *request, const char *url, GError **error);
