#include "service/catalog/catalog_queries.h"

#include "service/catalog/catalog.h"
#include "service/catalog/vendoring.h"
#include "service/stacks/rfs_inputs.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/catalog.h"
#include "store/sqlite/damage.h"
#include "template/declarations.h"

/* Returns the view of the item, or of `version` if that is given. */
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

json_t *catalog_service_list(Call *call, const CatalogListRequest *request, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autofree char *key = g_strconcat(request->item.kind, "s", NULL);
    store_begin_read(call->store);
    return listing_read(&listing, &request->list, NULL, NULL, error)
               ? listing_view(&listing, key,
                              catalog_service_items(call, &request->item, listing.page),
                              listed_item, call, NULL)
               : NULL;
}

json_t *catalog_service_list_versions(Call *call, const CatalogListRequest *request, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(CatalogItem) item = catalog_service_find(call, &request->item, error);
    return item && listing_read(&listing, &request->list, NULL, NULL, error)
               ? listing_view(&listing, "versions",
                              catalog_list_versions(call->store, item->id, listing.page),
                              listed_version, call, item)
               : NULL;
}

json_t *catalog_service_show(Call *call, const CatalogRef *ref, GError **error)
{
    g_autoptr(CatalogItem) item = catalog_service_find(call, ref, error);
    return item ? view_of(call, item, NULL) : NULL;
}

static CatalogVersion *find_version(Call *call, const CatalogRef *ref, const CatalogItem *item,
                                    GError **error)
{
    const CatalogKind *kind = catalog_kind(ref->kind);
    return item ? catalog_kind_find_version(call, kind, item, ref->version, error) : NULL;
}

json_t *catalog_service_show_version(Call *call, const CatalogRef *ref, GError **error)
{
    g_autoptr(CatalogItem) item = catalog_service_find(call, ref, error);
    g_autoptr(CatalogVersion) version = find_version(call, ref, item, error);
    return version ? view_of(call, item, version) : NULL;
}

json_t *catalog_service_download(Call *call, const CatalogDownloadRequest *request, GError **error)
{
    g_autoptr(CatalogItem) item = catalog_service_find(call, &request->item, error);
    g_autoptr(CatalogVersion) version = find_version(call, &request->item, item, error);
    return version ? download_service_offer(call, &request->download, item->kind, version->digest,
                                            error)
                   : NULL;
}

json_t *catalog_service_parse_variables(Call *call, const TemplateRequest *request, GError **error)
{
    RevisionChanges changes = request->changes;
    g_autoptr(Bundle) files =
        !request->is_rfs || rfs_read_template(call, &request->rfs, &changes, error)
            ? vendoring_read_template(call, &changes, error)
            : NULL;
    g_autoptr(Template) template = files ? template_load_root(files, error) : NULL;
    if (!template)
        return NULL;
    return template->declarations->len
               ? json_pack("{so}", "variables", template_describe_variables(template))
               : json_object();
}
