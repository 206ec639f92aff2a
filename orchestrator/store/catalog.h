/* Stored templates, and private hooks, modules and providers: named things with versions. */
#pragma once

#include "store/store.h"
#include "support/bundle.h"

/* The items of one kind that one account has. Borrowed. */
typedef struct {
    const char *kind;
    const char *account_id;
    const char *region; /* as in a CatalogItem; NULL for any */
} CatalogScope;

/* These two fill in the id. `files` may be NULL. */
void catalog_insert(Store *store, CatalogItem *item);
void catalog_insert_version(Store *store, Id item_id, CatalogVersion *version, Bundle *files);
/* Saves the item's description and settings. */
void catalog_update(Store *store, const CatalogItem *item);
void catalog_delete(Store *store, Id item_id);
void catalog_delete_version(Store *store, Id version_id);

/* Returns the items whose name or uuid is `name`: one for each region that has such an item. */
GPtrArray *catalog_match(Store *store, CatalogScope scope, const char *name);
CatalogItem *catalog_find(Store *store, CatalogScope scope, const char *name);
/* Returns the newest version if `name` is NULL. */
CatalogVersion *catalog_find_version(Store *store, Id item_id, const char *name);
/* Both list the newest first. */
GPtrArray *catalog_list(Store *store, CatalogScope scope, Page page);
GPtrArray *catalog_list_versions(Store *store, Id item_id, Page page);

/* These two cover the hooks that the account has turned on. The list is in the form that
   workers/policy/hooks.h describes. */
bool catalog_has_active_hooks(Store *store, const char *account_id);
json_t *catalog_active_hooks(Store *store, const char *account_id);
