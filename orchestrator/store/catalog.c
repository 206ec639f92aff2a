#include "store/catalog.h"

#include "store/bundles.h"
#include "store/sqlite/damage.h"
#include "store/sqlite/recent.h"
#include "store/sqlite/sql.h"

#define SELECT_ITEMS                                                                               \
    "SELECT id, uuid, kind, account_id, region, name, description, settings, create_time, "        \
    "update_time"                                                                                  \
    " FROM catalog_items WHERE kind = ?1 AND account_id = ?2 AND region = ifnull(?3, region)"
#define SHELF_ARGS(scope) TEXT((scope).kind), TEXT((scope).account_id), TEXT((scope).region)
#define SELECT_VERSIONS                                                                            \
    "SELECT id, name, description, details, digest, create_time FROM catalog_versions WHERE "      \
    "item_id = ?1"

static void *read_item(Row *row)
{
    CatalogItem *item = g_new(CatalogItem, 1);
    item->id = row_int(row);
    item->uuid = row_text(row);
    item->kind = row_text(row);
    item->account_id = row_text(row);
    item->region = row_text(row);
    item->name = row_text(row);
    item->description = row_text(row);
    item->settings = row_json(row);
    item->create_time = row_int(row);
    item->update_time = row_int(row);
    return item;
}

static void *read_version(Row *row)
{
    CatalogVersion *version = g_new(CatalogVersion, 1);
    version->id = row_int(row);
    version->name = row_text(row);
    version->description = row_text(row);
    version->details = row_json(row);
    version->digest = row_text(row);
    version->create_time = row_int(row);
    return version;
}

void catalog_insert(Store *store, CatalogItem *item)
{
    item->id = sql_insert(store,
                          "INSERT INTO catalog_items (uuid, kind, account_id, region, name, "
                          "description, settings, create_time, update_time)"
                          " VALUES (?, ?, ?, ?, ?, ?, ?, ?8, ?8)",
                          ARGS(TEXT(item->uuid), TEXT(item->kind), TEXT(item->account_id),
                               TEXT(item->region), TEXT(item->name), TEXT(item->description),
                               JSON(item->settings), INT(now_ms())));
}

void catalog_insert_version(Store *store, Id item_id, CatalogVersion *version, Bundle *files)
{
    if (files)
        bundles_insert(store, bundle_digest(files), files);
    version->id = sql_insert(store,
                             "INSERT INTO catalog_versions (item_id, name, description, details, "
                             "digest, create_time) VALUES (?, ?, ?, ?, ?, ?)",
                             ARGS(ID(item_id), TEXT(version->name), TEXT(version->description),
                                  JSON(version->details), TEXT(files ? bundle_digest(files) : NULL),
                                  INT(now_ms())));
}

void catalog_update(Store *store, const CatalogItem *item)
{
    sql_run(store,
            "UPDATE catalog_items SET description = ?, settings = ?, update_time = ? WHERE id = ?",
            ARGS(TEXT(item->description), JSON(item->settings), INT(now_ms()), ID(item->id)));
}

void catalog_delete(Store *store, Id item_id)
{
    sql_run(store, "DELETE FROM catalog_items WHERE id = ?", ARGS(ID(item_id)));
    bundles_drop_unused(store);
}

void catalog_delete_version(Store *store, Id version_id)
{
    sql_run(store, "DELETE FROM catalog_versions WHERE id = ?", ARGS(ID(version_id)));
    bundles_drop_unused(store);
}

GPtrArray *catalog_match(Store *store, CatalogScope scope, const char *name)
{
    return sql_all(store, SELECT_ITEMS " AND ?4 IN (name, uuid)",
                   ARGS(SHELF_ARGS(scope), TEXT(name)), read_item,
                   (GDestroyNotify)catalog_item_free);
}

CatalogItem *catalog_find(Store *store, CatalogScope scope, const char *name)
{
    return sql_one(store, SELECT_ITEMS " AND name = ?4", ARGS(SHELF_ARGS(scope), TEXT(name)),
                   read_item);
}

CatalogVersion *catalog_find_version(Store *store, Id item_id, const char *name)
{
    return sql_one(store, SELECT_VERSIONS " AND name = ifnull(?2, name) ORDER BY id DESC LIMIT 1",
                   ARGS(INT(item_id), TEXT(name)), read_version);
}

GPtrArray *catalog_list(Store *store, CatalogScope scope, Page page)
{
    return sql_marked(store, PAGED(page, SELECT_ITEMS, "id"),
                      ARGS(SHELF_ARGS(scope), PAGE_ARGS(page)), read_item,
                      (GDestroyNotify)catalog_item_free, offsetof(CatalogItem, description));
}

GPtrArray *catalog_list_versions(Store *store, Id item_id, Page page)
{
    return sql_marked(store, PAGED(page, SELECT_VERSIONS, "id"),
                      ARGS(INT(item_id), PAGE_ARGS(page)), read_version,
                      (GDestroyNotify)catalog_version_free, offsetof(CatalogVersion, description));
}

/* SQLite's JSON functions would fail the connection on a damaged row. And a hook whose kind is
 damaged must not pass for none. */
static GPtrArray *active_hooks(Store *store, const char *account_id)
{
    if (!recent_exists(
            store,
            "SELECT 1 FROM catalog_items WHERE kind NOT IN ('template', 'module', 'provider')",
            ARGS(NO_ARGS)))
        return g_ptr_array_new();
    sql_find_damage(
        store,
        "SELECT kind FROM catalog_items WHERE account_id = ? AND instr(settings, 'target_stacks')"
        " AND kind NOT IN ('template', 'hook', 'module', 'provider')",
        ARGS(TEXT(account_id)));
    GPtrArray *hooks = sql_all(store, SELECT_ITEMS " ORDER BY id",
                               ARGS(TEXT("hook"), TEXT(account_id), TEXT(NULL)), read_item,
                               (GDestroyNotify)catalog_item_free);
    for (guint i = hooks->len; i-- > 0;) {
        const json_t *settings = ((CatalogItem *)hooks->pdata[i])->settings;
        if (g_strcmp0(json_text(json_field(settings, "configuration"), "target_stacks"), "ALL") !=
                0 ||
            !json_text(settings, "default_version"))
            g_ptr_array_remove_index(hooks, i);
    }
    return hooks;
}

bool catalog_has_active_hooks(Store *store, const char *account_id)
{
    g_autoptr(GPtrArray) hooks = active_hooks(store, account_id);
    return hooks->len > 0 || store_has_damage(store);
}

json_t *catalog_active_hooks(Store *store, const char *account_id)
{
    g_autoptr(GPtrArray) items = active_hooks(store, account_id);
    json_t *hooks = json_array();
    FOR_EACH (const CatalogItem, item, items) {
        g_autoptr(CatalogVersion) version =
            catalog_find_version(store, item->id, json_text(item->settings, "default_version"));
        if (!version)
            continue;
        g_autoptr(Bundle) files = bundles_get(store, version->digest);
        const char *mode = json_text(json_field(item->settings, "configuration"), "failure_mode");
        json_array_append_new(hooks, json_pack("{ss sb sb so}", "name", item->name, "blocks",
                                               g_strcmp0(mode, "WARN") != 0, "is_legacy",
                                               json_flag(version->details, "is_legacy"), "files",
                                               bundle_to_json(files)));
    }
    return hooks;
}
