#include "api/routes/handlers.h"

#include "service/catalog/catalog.h"
#include "service/catalog/vendoring.h"
#include "service/stacks/rfs_inputs.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "template/declarations.h"

/* Of the item, or of `version` if that is given. */
static json_t *view_of(Call *call, const CatalogItem *item, const CatalogVersion *version)
{
    const CatalogKind *kind = catalog_kind(item->kind);
    void (*put_time)(json_t *, const char *, gint64) =
        kind->is_regional ? view_put_second : view_put_time;
    json_t *view = json_pack("{ss ss}", kind->name_field, item->name, kind->id_field, item->uuid);
    put_time(view, "create_time", version ? version->create_time : item->create_time);
    if (version) {
        json_put_text(view, kind->version_field, version->name);
        json_put_text(view, kind->version_description_field, version->description);
    } else {
        put_time(view, "update_time", item->update_time);
        json_put_text(view, kind->description_field, item->description);
        json_object_update(view, item->settings);
    }
    if (kind->describe)
        kind->describe(call, item, version, view);
    return view;
}

static json_t *listed_item(Call *call, const void *unused G_GNUC_UNUSED, const void *item)
{
    OVERLOOK_DAMAGE(call->store);
    return view_of(call, item, NULL);
}

static json_t *listed_version(Call *call, const void *item, const void *version)
{
    return view_of(call, item, version);
}

static json_t *list_items(Call *call, const json_t *args, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autofree char *key = g_strconcat(json_text(args, "kind"), "s", NULL);
    store_begin_read(call->store);
    return listing_read(&listing, args, NULL, NULL, error)
               ? listing_view(
                     &listing, key,
                     catalog_list(call->store, catalog_service_shelf(call, args), listing.page),
                     listed_item, call, NULL)
               : NULL;
}

static json_t *list_versions(Call *call, const json_t *args, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(CatalogItem) item = catalog_service_find(call, args, error);
    return item && listing_read(&listing, args, NULL, NULL, error)
               ? listing_view(&listing, "versions",
                              catalog_list_versions(call->store, item->id, listing.page),
                              listed_version, call, item)
               : NULL;
}

static json_t *show_item(Call *call, const json_t *args, GError **error)
{
    g_autoptr(CatalogItem) item = catalog_service_find(call, args, error);
    return item ? view_of(call, item, NULL) : NULL;
}

static CatalogVersion *find_version(Call *call, const json_t *args, const CatalogItem *item,
                                    GError **error)
{
    const CatalogKind *kind = catalog_kind_in(args);
    return item ? catalog_kind_find_version(call, kind, item, json_text(args, kind->version_field),
                                            error)
                : NULL;
}

static json_t *show_version(Call *call, const json_t *args, GError **error)
{
    g_autoptr(CatalogItem) item = catalog_service_find(call, args, error);
    g_autoptr(CatalogVersion) version = find_version(call, args, item, error);
    return version ? view_of(call, item, version) : NULL;
}

static json_t *show_content(Call *call, const json_t *args, GError **error)
{
    g_autoptr(CatalogItem) item = catalog_service_find(call, args, error);
    g_autoptr(CatalogVersion) version = find_version(call, args, item, error);
    return version ? handler_redirect(call, args, item->kind, version->digest, error) : NULL;
}

static json_t *parse_variables(Call *call, const json_t *args, GError **error)
{
    g_autoptr(json_t) own = json_copy((json_t *)args);
    g_autoptr(Bundle) files = !json_flag(args, "is_rfs") || rfs_read_template(call, own, error)
                                  ? vendoring_read_template(call, own, error)
                                  : NULL;
    g_autoptr(Template) template = files ? template_load_root(files, error) : NULL;
    if (!template)
        return NULL;
    return template->declarations->len
               ? json_pack("{so}", "variables", template_describe_variables(template))
               : json_object();
}

#define ANY_KIND(kind)                                                                             \
    {"Create" kind, catalog_service_create, ORG_FRESH},                                            \
        {"Store" kind, catalog_service_create, ORG_FRESH},                                         \
        {"Create" kind "Version", catalog_service_add_version, ORG_FRESH},                         \
        {"Store" kind "Version", catalog_service_add_version, ORG_FRESH},                          \
        {"List" kind "s", list_items, ORG_LAST},                                                   \
        {"List" kind "Versions", list_versions, ORG_LAST},                                         \
        {"Show" kind "Metadata", show_item, ORG_LAST},                                             \
        {"Show" kind "VersionMetadata", show_version, ORG_LAST},                                   \
        {"Update" kind "Metadata", catalog_service_update, ORG_FRESH},                             \
        {"Delete" kind, catalog_service_delete, ORG_FRESH},                                        \
    {                                                                                              \
        "Delete" kind "Version", catalog_service_delete, ORG_FRESH                                 \
    }

const Handler CATALOG_HANDLERS[] = {
    ANY_KIND("Template"),
    ANY_KIND("PrivateHook"),
    ANY_KIND("PrivateModule"),
    ANY_KIND("PrivateProvider"),
    {"ShowTemplateVersionContent", show_content, ORG_LAST},
    {"ShowPrivateHookVersionPolicy", show_content, ORG_LAST},
    {"ShowPrivateModuleVersionContent", show_content, ORG_LAST},
    {"PullTemplateVersion", show_content, ORG_LAST},
    {"PullPrivateHookVersion", show_content, ORG_LAST},
    {"PullPrivateModuleVersion", show_content, ORG_LAST},
    {"ParseTemplateVariables", parse_variables, ORG_LAST},
    {"ParseVariables", parse_variables, ORG_LAST},
    {0},
};
