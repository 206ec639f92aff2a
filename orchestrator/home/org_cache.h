/* Caches the organization for requests, and decides when to read the directory again. Thread-safe.
   The functions write to the store, so call them outside any transaction. */
#pragma once

#include "accounts/cloud.h"
#include "accounts/org.h"

typedef struct Store Store;

/* How recent a reading a request needs. A file is read again whenever it has changed. */
typedef enum {
    ORG_FRESH, /* no older than directory.max_age */
    ORG_KNOWN, /* of any age, but a broken file is an error */
    ORG_LAST,  /* the last good reading, so that a broken source cannot block stopping a rollout */
    ORG_OPTIONAL, /* like ORG_LAST, but the home's owner may go on without a reading */
    ORG_NONE,     /* no reading, so the caller's account may have any standing */
} OrgNeed;

typedef struct OrgCache OrgCache;

OrgCache *org_cache_new(Cloud *cloud);
void org_cache_free(OrgCache *cache);

Org *org_cache_get(OrgCache *cache, Store *store, OrgNeed need, int cancel_fd, GError **error);

/* Returns the last good reading, or NULL. Reads the source only if it is a file. Writes nothing. */
Org *org_cache_last(OrgCache *cache, Store *store, bool *is_fresh);

typedef struct {
    gint64 since;              /* a reading that began at this time or later will do */
    bool consent;              /* allows removing the accounts that were already missing */
    const char *management_id; /* a new management account that the caller accepts */
    bool by_its_end;           /* also accept a reading that only ended at `since` or later */
    int cancel_fd;
    json_t *changes; /* out: the result of org_changes, which the caller frees */
} OrgSync;

/* Reads the directory, and replaces the snapshot. */
Org *org_cache_sync(OrgCache *cache, Store *store, OrgSync *sync, GError **error);
