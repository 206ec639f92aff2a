#include "service/catalog/catalog.h"

#include "model/names.h"
#include "service/access/audit_changes.h"
#include "store/catalog.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

static CatalogScope scope_of(const Call *call, const CatalogRef *ref)
{
    const CatalogKind *kind = catalog_kind(ref->kind);
    return (CatalogScope){kind->name, call->caller.account_id,
                          kind->is_regional ? call->region : ""};
}

CatalogItem *catalog_service_find(Call *call, const CatalogRef *ref, GError **error)
{
    const CatalogKind *kind = catalog_kind(ref->kind);
    const char *name = ref->name;
    const char *id = ref->id;
    store_begin_read(call->store);
    g_autoptr(CatalogItem) item = catalog_find(call->store, scope_of(call, ref), name);
    if (!item)
        return fail_null(error, ERR_NOT_FOUND,
                         "there is no %s named '%s'; 'stackfan %s list' shows them", kind->name,
                         name, kind->name);
    if (id && !g_str_equal(id, item->uuid))
        return fail_null(error, ERR_ID_MISMATCH, "%s %s is not the id of the %s '%s'",
                         kind->id_field, id, kind->name, name);
    return g_steal_pointer(&item);
}

GPtrArray *catalog_service_items(Call *call, const CatalogRef *ref, Page page)
{
    return catalog_list(call->store, scope_of(call, ref), page);
}

/* Changes to a scope take turns, so that no two can pass a quota together. */
static bool lock_item(Call *call, const CatalogRef *ref, GError **error)
{
    g_autofree char *name = g_strconcat("/catalog/", ref->kind, NULL);
    return call_lock_set(call, name, error);
}

static json_t *commit(Call *call, json_t *answer, GError **error)
{
    g_autoptr(json_t) owned = answer;
    return call_commit(call, owned, error) ? g_steal_pointer(&owned) : NULL;
}

/* Either may be NULL. */
static json_t *audited_fields(const CatalogItem *item, const CatalogVersion *version)
{
    json_t *fields = json_object();
    if (item) {
        json_put_text(fields, "description", item->description);
        json_object_update_new(fields, json_deep_copy(item->settings));
    }
    if (version) {
        json_put_text(fields, "version", version->name);
        json_put_text(fields, "version_description", version->description);
        json_put_text(fields, "version_digest", version->digest);
        json_object_update(fields, version->details);
    }
    return fields;
}

/* A version has no digest until it is read from the store. */
static void audit_addition(Call *call, const CatalogItem *item, const CatalogVersion *version,
                           Bundle *files)
{
    json_t *fields = audited_fields(item, version);
    json_put_text(fields, "version_digest", files ? bundle_digest(files) : NULL);
    audit_fields(call, NULL, fields);
}

typedef struct {
    CatalogVersion *version; /* NULL if the request has none */
    Bundle *files;
} Addition;

static void addition_clear(Addition *addition)
{
    g_clear_pointer(&addition->version, catalog_version_free);
    g_clear_pointer(&addition->files, bundle_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Addition, addition_clear)

static char *name_version(Call *call, const CatalogRef *ref, const CatalogItem *item,
                          GError **error)
{
    const CatalogKind *kind = catalog_kind(ref->kind);
    const char *name = ref->version;
    g_autoptr(GPtrArray) versions = catalog_list_versions(call->store, item->id, PAGE_ALL);
    FOR_EACH (const CatalogVersion, version, versions)
        if (g_strcmp0(version->name, name) == 0)
            return fail_null(error, ERR_NAME_TAKEN,
                             "the %s '%s' already has a version %s, and versions never change",
                             kind->name, item->name, name);
    if ((int)versions->len >= kind->max_versions)
        return fail_null(error, ERR_QUOTA,
                         "the %s '%s' has its limit of %d versions; delete one first", kind->name,
                         item->name, kind->max_versions);
    if (kind->is_regional)
        return g_strdup_printf(
            "V%" G_GINT64_FORMAT,
            versions->len
                ? g_ascii_strtoll(((CatalogVersion *)versions->pdata[0])->name + 1, NULL, 10) + 1
                : 1);
    if (!name)
        return fail_null(error, ERR_MISSING, "%s is missing", kind->version_field);
    return name_check_version(name, error) ? g_strdup(name) : NULL;
}

static bool read_addition(Call *call, const CatalogRequest *request, const CatalogItem *item,
                          Addition *addition, GError **error)
{
    const CatalogKind *kind = catalog_kind(request->item.kind);
    addition->version = g_new(CatalogVersion, 1);
    *addition->version = (CatalogVersion){.name = name_version(call, &request->item, item, error),
                                          .details = json_object(),
                                          .description = g_strdup(request->version_description)};
    store_end(call->store);
    CatalogRequest own = *request;
    return addition->version->name &&
           (!request->template.is_rfs || !kind->read_rfs || kind->read_rfs(call, &own, error)) &&
           kind->read_version(call, &own, addition->version->details, &addition->files, error);
}

static bool mentions_version(const CatalogRequest *request)
{
    /* RFS ignores a module's version that comes without content, but not a provider's. */
    bool is_ignored = request->template.is_rfs && g_str_equal(request->item.kind, "module");
    return (request->item.version && !is_ignored) || request->module_uri || request->files ||
           request->function_graph_urn || request->archive_base64;
}

static bool check_room(Call *call, CatalogScope scope, const char *name, GError **error)
{
    g_autoptr(GPtrArray) items = catalog_list(call->store, scope, PAGE_ALL);
    FOR_EACH (const CatalogItem, item, items)
        if (g_str_equal(item->name, name))
            return fail(error, ERR_NAME_TAKEN,
                        "a %s named '%s' already exists; 'stackfan %s add-version' adds to it",
                        scope.kind, name, scope.kind);
    return items->len < MAX_CATALOG_ITEMS ||
           fail(error, ERR_QUOTA, "the account has its limit of %d %ss; delete one first",
                MAX_CATALOG_ITEMS, scope.kind);
}

json_t *catalog_service_create(Call *call, const CatalogRequest *request, GError **error)
{
    const CatalogKind *kind = catalog_kind(request->item.kind);
    const char *name = request->item.name;
    bool is_provider = kind == catalog_kind("provider");
    CatalogScope scope = scope_of(call, &request->item);
    g_autoptr(CatalogItem) item = g_new(CatalogItem, 1);
    *item = (CatalogItem){0,
                          g_uuid_string_random(),
                          g_strdup(scope.kind),
                          g_strdup(scope.account_id),
                          g_strdup(scope.region),
                          g_strdup(name),
                          g_strdup(request->description),
                          .settings = json_object()};
    g_auto(Addition) addition = {0};
    if (!lock_item(call, &request->item, error))
        return NULL;
    if (!call_check_may_own(call, error) ||
        !(is_provider ? name_check_provider(name, error) : name_check(name, kind->name, error)) ||
        !check_room(call, scope, name, error) ||
        (kind->apply_settings && !kind->apply_settings(call, item, request, error)) ||
        ((!kind->may_be_empty || mentions_version(request)) &&
         !read_addition(call, request, item, &addition, error)))
        return NULL;
    audit_addition(call, item, addition.version, addition.files);
    store_begin_write(call->store);
    catalog_insert(call->store, item);
    if (addition.version)
        catalog_insert_version(call->store, item->id, addition.version, addition.files);
    json_t *answer =
        json_pack("{ss ss*}", kind->id_field, item->uuid, "version_id",
                  kind->is_regional && addition.version ? addition.version->name : NULL);
    if (is_provider)
        kind->describe(call, item, NULL, answer);
    return commit(call, answer, error);
}

json_t *catalog_service_add_version(Call *call, const CatalogRequest *request, GError **error)
{
    if (!lock_item(call, &request->item, error))
        return NULL;
    g_auto(Addition) addition = {0};
    g_autoptr(CatalogItem) item = catalog_service_find(call, &request->item, error);
    if (!item || !call_check_may_own(call, error) ||
        !read_addition(call, request, item, &addition, error))
        return NULL;
    audit_addition(call, NULL, addition.version, addition.files);
    store_begin_write(call->store);
    catalog_insert_version(call->store, item->id, addition.version, addition.files);
    catalog_update(call->store, item);
    return commit(
        call,
        json_pack("{ss*}", "version_id",
                  catalog_kind(request->item.kind)->is_regional ? addition.version->name : NULL),
        error);
}

json_t *catalog_service_update(Call *call, const CatalogRequest *request, GError **error)
{
    const CatalogKind *kind = catalog_kind(request->item.kind);
    if (!lock_item(call, &request->item, error))
        return NULL;
    g_autoptr(CatalogItem) item = catalog_service_find(call, &request->item, error);
    g_autoptr(json_t) before = audited_fields(item, NULL);
    if (!item || (kind->apply_settings && !kind->apply_settings(call, item, request, error)))
        return NULL;
    if (!request->description && !request->default_version &&
        json_object_size(request->hook_configuration) == 0)
        return fail_null(error, ERR_NO_CHANGE,
                         "nothing to update; 'stackfan %s update --help' lists the settings",
                         kind->name);
    string_replace(&item->description, text_or(request->description, item->description));
    audit_fields(call, g_steal_pointer(&before), audited_fields(item, NULL));
    store_begin_write(call->store);
    catalog_update(call->store, item);
    return commit(call, json_object(), error);
}

json_t *catalog_service_delete(Call *call, const CatalogRef *ref, GError **error)
{
    const CatalogKind *kind = catalog_kind(ref->kind);
    const char *name = ref->version;
    if (!lock_item(call, ref, error))
        return NULL;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(CatalogItem) item = catalog_service_find(call, ref, error);
    g_autoptr(CatalogVersion) version =
        item && name ? catalog_kind_find_version(call, kind, item, name, error) : NULL;
    if (!item ||
        (name && (!version || (kind->may_lose && !kind->may_lose(call, item, version, error)))))
        return NULL;
    json_t *before = audited_fields(version ? NULL : item, version);
    g_autoptr(GPtrArray) versions =
        version ? NULL : catalog_list_versions(call->store, item->id, PAGE_ALL);
    json_t *names = json_array();
    for (guint i = 0; versions && i < versions->len; i++)
        json_array_append_new(names, json_string(((CatalogVersion *)versions->pdata[i])->name));
    json_object_set_new(before, "versions", names);
    audit_fields(call, before, NULL);
    store_begin_write(call->store);
    if (version)
        catalog_delete_version(call->store, version->id);
    else
        catalog_delete(call->store, item->id);
    return commit(call, json_object(), error);
}
