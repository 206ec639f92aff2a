/* What the engine, and a request's ledger, borrow from their home. */
#pragma once

#include "model/rights.h"
#include "store/store.h"
#include "support/disk.h"

typedef struct EngineSettings {
    const Vault *vault;
    const GPtrArray *executors;
    const GPtrArray *webhooks;
    GHashTable *health_commands;
    const DiskReserve *disk;
    bool persists; /* after a store failure the engine tries again, and does not halt */

    void *home; /* for the functions below */
    /* The last good reading of the directory, or NULL. Quick. Call it outside any transaction. */
    Org *(*last_reading)(void *home, Store *store, bool *is_fresh);
    /* Reads the directory, which is slow. Gives up when `cancel_fd` is readable. */
    bool (*read_directory)(void *home, int cancel_fd, GError **error);
    RightsCheck check_rights;
} EngineSettings;
