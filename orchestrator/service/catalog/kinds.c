#include "service/catalog/kinds.h"

#include "modules/credentials.h"
#include "store/catalog.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/private_paths.h"
#include "support/text.h"
#include "template/template.h"
#include "template/zip.h"

#include <string.h>

#define FUNCTION_URN "function_graph_urn"
#define AGENCY_NAME "provider_agency_name"
#define AGENCY_URN "provider_agency_urn"

CatalogVersion *catalog_kind_find_version(Call *call, const CatalogKind *kind,
                                          const CatalogItem *item, const char *name, GError **error)
{
    CatalogVersion *version = catalog_find_version(call->store, item->id, name);
    return version ? version
                   : fail_null(error, ERR_NOT_FOUND,
                               "the %s '%s' has no version %s; 'stackfan %s show %s' lists them",
                               kind->name, item->name, name ? name : "yet", kind->name, item->name);
}

/* The item would be useless without the credential, since its modules are fetched later. */
static bool check_no_credentials(Bundle *files, GError **error)
{
    g_autoptr(Bundle) clean = credentials_remove(files, error);
    return clean && (clean == files || fail(error, ERR_TEMPLATE,
                                            "a module's source has a credential, which must not be "
                                            "stored; remove it, or store the item with the "
                                            "stackfan command, which fetches the module first"));
}

static bool read_template(Call *call G_GNUC_UNUSED, const CatalogRequest *request,
                          json_t *details G_GNUC_UNUSED, Bundle **files, GError **error)
{
    *files = bundle_from_json(request->template.changes.template_files, error);
    g_autoptr(Template) template = *files ? template_load(*files, error) : NULL;
    return template && check_no_credentials(*files, error);
}

static bool template_may_lose(Call *call, const CatalogItem *item, const CatalogVersion *version,
                              GError **error)
{
    g_autoptr(GPtrArray) versions =
        catalog_list_versions(call->store, item->id, (Page){.limit = 2});
    return versions->len > 1 ||
           fail(error, ERR_BUSY,
                "%s is the only version of the template '%s'; delete the template instead",
                version->name, item->name);
}

static void describe_template(Call *call, const CatalogItem *item, const CatalogVersion *version,
                              json_t *view)
{
    g_autoptr(CatalogVersion) latest =
        version ? NULL : catalog_find_version(call->store, item->id, NULL);
    if (latest)
        json_object_update_new(view, json_pack("{ss ss}", "latest_version_id", latest->name,
                                               "latest_version_description",
                                               latest->description ? latest->description : ""));
}

static bool read_module(Call *call G_GNUC_UNUSED, const CatalogRequest *request,
                        json_t *details G_GNUC_UNUSED, Bundle **files, GError **error)
{
    if (!request->files)
        return fail(error, ERR_MISSING,
                    "a module's version needs its content, in module_uri or files");
    *files = bundle_from_json(request->files, error);
    g_autoptr(GPtrArray) all = *files ? bundle_files(*files) : NULL;
    if (!all)
        return false;
    FOR_EACH (const BundleFile, file, all)
        if (template_is_source_file(file->path))
            return check_no_credentials(*files, error);
    return fail(error, ERR_NO_ROOT_MODULE, "the module has no .tf or .tf.json file");
}

static void describe_module(Call *call, const CatalogItem *item, const CatalogVersion *version,
                            json_t *view)
{
    if (version)
        json_object_set_new(view, "module_source",
                            json_sprintf("rf://rfs.%s.myhuaweicloud.com/private/%s/%s?version=%s",
                                         call->home->config->cloud.huawei.region, item->account_id,
                                         item->name, version->name));
}

static bool read_provider(Call *call G_GNUC_UNUSED, const CatalogRequest *request, json_t *details,
                          Bundle **files, GError **error)
{
    const char *urn = request->function_graph_urn;
    const char *encoded = request->archive_base64;
    if (!urn && !encoded)
        return fail(error, ERR_MISSING,
                    "a provider's version needs a " FUNCTION_URN " or an archive");
    if (urn &&
        !g_regex_match_simple("^urn:fss:[a-z0-9-]+:[0-9a-f]+:function(:[\\w-]+){2}:[\\w.!-]+$", urn,
                              G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, ERR_BAD_FUNCTION_URN,
                    FUNCTION_URN " must be urn:fss:REGION:PROJECT:function:GROUP:NAME:VERSION");
    json_put_text(details, FUNCTION_URN, urn);
    if (!encoded)
        return true;
    gsize size = 0;
    guchar *data = g_base64_decode(encoded, &size);
    g_autoptr(GBytes) archive = g_bytes_new_take(data, size);
    if (size > MAX_PROVIDER_ARCHIVE_BYTES)
        return fail(error, ERR_ZIP_PACKED_SIZE,
                    "the provider's archive is larger than the limit of %zu MiB",
                    MAX_PROVIDER_ARCHIVE_BYTES / MIB(1));
    *files = bundle_new();
    return zip_check_provider(archive, request->item.name, error) &&
           bundle_add(*files, PROVIDER_ARCHIVE, archive, false, error);
}

static bool apply_provider_settings(Call *call G_GNUC_UNUSED, CatalogItem *item,
                                    const CatalogRequest *request, GError **error)
{
    json_put_text(item->settings, AGENCY_NAME, request->agency_name);
    json_put_text(item->settings, AGENCY_URN, request->agency_urn);
    return json_object_size(item->settings) < 2 ||
           fail(error, ERR_INVALID, "give " AGENCY_NAME " or " AGENCY_URN ", not both");
}

static void describe_provider(Call *call G_GNUC_UNUSED, const CatalogItem *item,
                              const CatalogVersion *version, json_t *view)
{
    json_object_set_new(view, "provider_source", json_sprintf(PRIVATE_PROVIDERS "/%s", item->name));
    if (!version)
        return;
    json_object_update(view, version->details);
    json_object_set_new(view, "has_archive", json_boolean(version->digest));
}

/* Its .rego files as plain UTF-8, and its data files. Of the rest OPA would read nothing. */
static bool keep_policy_files(const Bundle *given, Bundle *kept, GError **error)
{
    bool has_package = false;
    g_autoptr(GPtrArray) files = bundle_files(given);
    FOR_EACH (const BundleFile, file, files) {
        if (!g_regex_match_simple("\\.(rego|json|ya?ml)$", file->path, G_REGEX_RAW, 0))
            continue;
        g_autofree char *text = text_decode(file->content, file->path, error);
        g_autoptr(GBytes) content = text ? g_bytes_new(text, strlen(text)) : NULL;
        if (!text || !bundle_add(kept, file->path, content, false, error))
            return false;
        has_package |=
            g_str_has_suffix(file->path, ".rego") &&
            g_regex_match_simple("^\\s*package\\s+policy\\s*(#|$)", text, G_REGEX_MULTILINE, 0);
    }
    if (bundle_size(kept) > MAX_RFS_FILE_BYTES)
        return fail(error, ERR_TEMPLATE_TOO_BIG, "the policy is larger than the limit of %zu MiB",
                    MAX_RFS_FILE_BYTES / MIB(1));
    return has_package || fail(error, ERR_TEMPLATE,
                               "the policy would never be asked: it needs a .rego file that starts "
                               "'package policy'");
}

static bool read_hook(Call *call, const CatalogRequest *request, json_t *details, Bundle **files,
                      GError **error)
{
    const TofuSettings *tofu = &call->home->config->tofu;
    Opa opa = {&tofu->opa, &tofu->sandbox, g_get_tmp_dir(), call->cancel_fd};
    g_autoptr(Bundle) given = bundle_from_json(request->files, error);
    bool is_legacy = false;
    *files = bundle_new();
    return given && keep_policy_files(given, *files, error) &&
           opa_check(&opa, *files, &is_legacy, error) &&
           json_object_set_new(details, "is_legacy", json_boolean(is_legacy)) == 0;
}

static bool apply_hook_settings(Call *call, CatalogItem *item, const CatalogRequest *request,
                                GError **error)
{
    if (!item->id)
        json_object_update_new(item->settings,
                               json_pack("{ss s{ss ss}}", "default_version", request->item.version,
                                         "configuration", "target_stacks", "NONE", "failure_mode",
                                         "WARN"));
    JSON_EACH_FIELD (name, value, request->hook_configuration)
        json_put_text(json_field(item->settings, "configuration"), name, json_string_value(value));
    const char *name = request->default_version;
    g_autoptr(CatalogVersion) version =
        name ? catalog_kind_find_version(call, catalog_kind("hook"), item, name, error) : NULL;
    json_put_text(item->settings, "default_version", name);
    return !name || version;
}

static bool hook_may_lose(Call *call G_GNUC_UNUSED, const CatalogItem *item,
                          const CatalogVersion *version, GError **error)
{
    return !g_str_equal(version->name, json_text(item->settings, "default_version")) ||
           fail(error, ERR_BUSY,
                "%s is the default version of the hook '%s'; make another the default first",
                version->name, item->name);
}

static bool read_rfs_template(Call *call, CatalogRequest *request, GError **error)
{
    return rfs_read_template(call, &request->template.rfs, &request->template.changes, error);
}

static bool read_rfs_module(Call *call, CatalogRequest *request, GError **error)
{
    return rfs_read_module(call, request->module_uri, &request->files, error);
}

static bool read_rfs_hook(Call *call, CatalogRequest *request, GError **error)
{
    return rfs_read_policy(call, request->policy_body, request->policy_uri, &request->files, error);
}

#define FIELDS(kind) kind, kind "_name", kind "_id", kind "_description"

static const CatalogKind CATALOG_KINDS[] = {
    {FIELDS("template"), "version_id", "version_description",
     "rf:privateTemplate:showVersionContent", MAX_CATALOG_VERSIONS, .is_regional = true,
     .read_rfs = read_rfs_template, .read_version = read_template, .may_lose = template_may_lose,
     .describe = describe_template},
    {FIELDS("module"), "module_version", "version_description",
     "rf:privateModule:showVersionContent", MAX_CATALOG_VERSIONS, .may_be_empty = true,
     .read_rfs = read_rfs_module, .read_version = read_module, .describe = describe_module},
    {FIELDS("provider"), "provider_version", "version_description", NULL, MAX_CATALOG_VERSIONS,
     .may_be_empty = true, .read_version = read_provider, .apply_settings = apply_provider_settings,
     .describe = describe_provider},
    {FIELDS("hook"), "hook_version", "hook_version_description", NULL, MAX_HOOK_VERSIONS,
     .read_rfs = read_rfs_hook, .read_version = read_hook, .apply_settings = apply_hook_settings,
     .may_lose = hook_may_lose},
};

const CatalogKind *catalog_kind(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CATALOG_KINDS); i++)
        if (g_str_equal(CATALOG_KINDS[i].name, name))
            return &CATALOG_KINDS[i];
    g_assert_not_reached();
}
