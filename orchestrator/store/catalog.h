/* Stored templates, and private hooks, modules and providers: named things with versions. */
#pragma once

#include "store/store.h"
#include "support/bundle.h"

/* The items of one kind that one account has. Borrowed. */
typedef struct {
    const char *kind;
    const char *account_id;
    const char *region; /* as in a CatalogItem; NULL for any */
} Shelf;

/* These two fill in the id. `files` may be NULL. */
void catalog_insert(Store *store, CatalogItem *item);
void catalog_insert_version(Store *store, Id item_id, CatalogVersion *version, Bundle *files);
/* Saves its description and settings. */
void catalog_update(Store *store, const CatalogItem *item);
void catalog_delete(Store *store, Id item_id);
void catalog_delete_version(Store *store, Id version_id);

/* By name, or else by id; one for each region that has it. */
GPtrArray *catalog_match(Store *store, Shelf shelf, const char *name);
CatalogItem *catalog_find(Store *store, Shelf shelf, const char *name);
/* The newest if `name` is NULL. */
CatalogVersion *catalog_find_version(Store *store, Id item_id, const char *name);
/* Both newest first. */
GPtrArray *catalog_list(Store *store, Shelf shelf, Page page);
GPtrArray *catalog_list_versions(Store *store, Id item_id, Page page);

/* Whether the account has a hook that is turned on, and those hooks as workers/policy/hooks.h lists
 * them.
 */
bool catalog_has_active_hooks(Store *store, const char *account_id);
json_t *catalog_active_hooks(Store *store, const char *account_id);
