/* The stored schemas. Jobs only read an entry. It is filled by running the provider alone, in a
   sandbox with no network. An entry that is half written, or has changed since, is filled again.

   Its key is the provider's checksum and environment, because a schema can depend on that: SDKv2
   makes a required argument optional once its variable is set. */
#pragma once

#include "support/json.h"
#include "workers/sandbox/settings.h"

typedef struct {
    const char *directory; /* the home's cache */
    const char *staging;   /* for drafts, which scratch_sweep can clear */
    const SandboxSettings *sandbox;
    char **env; /* see schema_cache_add_placeholders */
    int cancel_fd;
} SchemaCache;

/* Takes ownership of `env`, and adds the variables of a job's keys, {NAME: VALUE}, without their
   values. Only an empty value or a switch, such as "true", is kept. The same is done to the
   variables of `env` that are named like keys, or each new session token would leave an entry. */
char **schema_cache_add_placeholders(char **env, const json_t *keys);

/* Returns the path of the front's executable, writing it if need be. */
char *schema_cache_front(const SchemaCache *cache, GError **error);

/* Returns the directory of the entry for `program`, which lies in `package`, filling it if need be.
   A failure is noted beside the entries, and is not tried again for some minutes. */
char *schema_cache_entry(const SchemaCache *cache, const char *package, const char *program,
                         GError **error);
