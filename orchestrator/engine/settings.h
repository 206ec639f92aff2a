/* What the engine, and a request's ledger, borrow from their home. */
#pragma once

#include "engine/disk.h"
#include "store/store.h"

/* Whether the actor may still change the set: in that account or, for NULL, at all. */
typedef bool (*RightsCheck)(void *home, Store *store, Org *org, const StackSet *set,
                            const json_t *actor, const char *account_id, GError **error);

typedef struct {
    const Vault *vault;
    const GPtrArray *executors;
    const GPtrArray *webhooks;
    GHashTable *health_commands;
    const DiskReserve *disk;
    bool persists; /* after a store failure it tries again, rather than halt */

    void *home; /* for the functions below */
    /* The last good reading of the directory, or NULL. Quick. Call it outside any transaction. */
    Org *(*last_reading)(void *home, Store *store, bool *is_fresh);
    /* Slow. It gives up when `cancel_fd` is readable. */
    bool (*read_directory)(void *home, int cancel_fd, GError **error);
    RightsCheck check_rights;
} EngineSettings;
