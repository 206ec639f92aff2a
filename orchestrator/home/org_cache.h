/* The organization that requests see: when the directory is read, and what becomes of a reading.
   Thread-safe. Its functions write to the store, so call them outside any transaction. */
#pragma once

#include "accounts/cloud.h"
#include "accounts/org.h"

typedef struct Store Store;

/* A file is read again whenever it has changed. These say how much a request asks beyond that. */
typedef enum {
    ORG_FRESH, /* no older than directory.max_age */
    ORG_KNOWN, /* of any age, but a broken file is an error */
    ORG_LAST,  /* the last good one: a broken source must not keep anyone from stopping a rollout */
    ORG_OPTIONAL, /* the same, and the home's owner may do with none */
} OrgNeed;

typedef struct OrgCache OrgCache;

OrgCache *org_cache_new(Cloud *cloud);
void org_cache_free(OrgCache *cache);

Org *org_cache_get(OrgCache *cache, Store *store, OrgNeed need, int cancel_fd, GError **error);

/* The last good reading, or NULL. It reads no source but a file, and writes nothing. */
Org *org_cache_last(OrgCache *cache, Store *store, bool *is_fresh);

typedef struct {
    gint64 since;              /* a reading that began at this time or later will do */
    bool consent;              /* to removing the accounts that were already missing */
    const char *management_id; /* a new management account that is agreed to */
    bool by_its_end;           /* a reading need only have ended since */
    int cancel_fd;
    json_t *changes; /* the result, as org_changes; the caller's */
} OrgSync;

/* Reads the directory, and replaces the snapshot. */
Org *org_cache_sync(OrgCache *cache, Store *store, OrgSync *sync, GError **error);
