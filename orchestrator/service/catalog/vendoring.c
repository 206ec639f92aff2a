#include "service/catalog/vendoring.h"

#include "modules/frozen.h"
#include "service/catalog/kinds.h"
#include "store/bundles.h"
#include "store/catalog.h"
#include "support/files.h"
#include "support/list.h"
#include "support/template_layout.h"
#include "template/module.h"
#include "template/private_sources.h"

#include <string.h>

#if defined(__aarch64__)
#define PLATFORM "linux_arm64"
#else
#define PLATFORM "linux_amd64"
#endif

typedef struct {
    const CatalogKind *kind;
    const char *name;
    const char *version;    /* NULL for the newest */
    const char *account_id; /* NULL for the caller's own, and then that of the sets it works on */
    const char *region;     /* NULL if only one has it */
} Wanted;

static GPtrArray *match(Call *call, Wanted wanted)
{
    const char *const accounts[] = {call->caller.account_id, call->caller.owner_id};
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        if (wanted.account_id && !g_str_equal(wanted.account_id, accounts[i]))
            continue;
        g_autoptr(GPtrArray) items = catalog_match(
            call->store, (CatalogScope){wanted.kind->name, accounts[i], wanted.region},
            wanted.name);
        if (items->len > 0)
            return g_steal_pointer(&items);
    }
    return NULL;
}

static CatalogVersion *find_version(Call *call, Wanted wanted, GError **error)
{
    const char *kind = wanted.kind->name;
    /* Deploying a thing lets the caller read it back. */
    if (wanted.kind->content_action && !call_check_action(call, wanted.kind->content_action, error))
        return NULL;
    g_autoptr(GPtrArray) items = match(call, wanted);
    if (!items)
        return fail_null(
            error, ERR_NOT_FOUND,
            "account %s can use no %s named '%s'%s%s; 'stackfan %s list' shows its own",
            call->caller.account_id, kind, wanted.name, wanted.region ? " in " : "",
            wanted.region ? wanted.region : "", kind);
    if (items->len > 1)
        return fail_null(
            error, ERR_INVALID,
            "%u regions have a template named '%s'; give the region too, or the template's id",
            items->len, wanted.name);
    return catalog_kind_find_version(call, wanted.kind, items->pdata[0], wanted.version, error);
}

static CatalogVersion *find_template(Call *call, const json_t *stored, GError **error)
{
    Wanted wanted = {catalog_kind("template"), json_text(stored, "template_name"),
                     json_text(stored, "version_id"),
                     .region = json_text_or(stored, "region", call->region)};
    return find_version(call, wanted, error);
}

bool vendoring_pin_template(Call *call, json_t *stored, GError **error)
{
    g_autoptr(CatalogVersion) version = find_template(call, stored, error);
    if (version)
        json_put_text(stored, "version_id", version->name);
    return version != NULL;
}

Bundle *vendoring_read_template(Call *call, const RevisionChanges *changes, GError **error)
{
    const json_t *files = changes->template_files;
    const json_t *stored = changes->stored_template;
    if (!files == !stored)
        return fail_null(error, files ? ERR_TEMPLATE_TWICE : ERR_NO_TEMPLATE,
                         "give exactly one of template_files and stored_template");
    if (files)
        return bundle_from_json(files, error);
    g_autoptr(CatalogVersion) version = find_template(call, stored, error);
    return version ? bundles_get(call->store, version->digest) : NULL;
}

/* Its one directory that is nearest the top and has source files: archives often wrap a module in a
   folder. NULL if there are none or several. */
static char *module_root(const GPtrArray *files)
{
    g_autofree char *root = NULL;
    FOR_EACH (const BundleFile, file, files) {
        const char *slash = strrchr(file->path, '/');
        size_t length = slash ? (size_t)(slash + 1 - file->path) : 0;
        if (template_is_source_file(file->path) && (!root || length < strlen(root))) {
            g_free(root);
            root = g_strndup(file->path, length);
        }
    }
    FOR_EACH (const BundleFile, file, files)
        if (template_is_source_file(file->path) && !g_str_has_prefix(file->path, root))
            return NULL;
    return g_steal_pointer(&root);
}

/* A compiled AOS.Stack passes these to its template without knowing which of them it declares. */
static bool declare_passed_variables(Bundle *copy, const Template *template, GError **error)
{
    static const char *const names[] = {"stackfan_account_id", "stackfan_region",
                                        "stackfan_set_name"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; template && i < G_N_ELEMENTS(names); i++)
        if (!template_declaration(template, names[i]))
            g_string_append_printf(text, "variable \"%s\" { default = null }\n", names[i]);
    g_autofree char *path = template ? bundle_path(template->root, "stackfan_passed.tf") : NULL;
    return text->len == 0 || bundle_put_text(copy, path, text->str, error);
}

/* Returns a version's files from the module's directory down. */
static Bundle *module_files(Bundle *content, const json_t *module, const char *version,
                            GError **error)
{
    g_autoptr(Template) template = template_load_root(content, NULL);
    if (template && json_object_size(template->source_values))
        return fail_null(error, ERR_TEMPLATE,
                         "the sources of the modules that '%s' calls rest on its variables; store "
                         "a version that writes them out",
                         json_text(module, "name"));
    g_autoptr(GPtrArray) files = bundle_files(content);
    g_autofree char *root = template ? g_strdup("") : module_root(files);
    /* A collection of modules may have none at its top. */
    if (!root && !json_field(module, "subdirectory"))
        return fail_null(
            error, ERR_TEMPLATE,
            "version %s of the module '%s' has no one top directory with .tf files; store "
            "a version that has",
            version, json_text(module, "name"));
    g_autofree char *wanted = module_follow_path(".", json_text_or(module, "subdirectory", "."));
    bool from_top = !root || (json_field(module, "subdirectory") && module_exists(content, wanted));
    g_autoptr(Bundle) copy = bundle_new();
    FOR_EACH (const BundleFile, file, files)
        if (from_top || g_str_has_prefix(file->path, root))
            bundle_add(copy, file->path + (from_top ? 0 : strlen(root)), file->content,
                       file->executable, NULL);
    return !g_str_equal(json_text(module, "kind"), "template") ||
                   declare_passed_variables(copy, template, error)
               ? g_steal_pointer(&copy)
               : NULL;
}

static bool has_same_files(Bundle *copy, Bundle *earlier_copy)
{
    g_autofree char *digest = frozen_own_digest(copy);
    g_autofree char *earlier_digest = frozen_own_digest(earlier_copy);
    g_autoptr(json_t) brought = frozen_modules(copy);
    return g_str_equal(digest, earlier_digest) && json_array_size(brought) == 0;
}

static bool note_version(Bundle *whole, const json_t *module, const char *version, GError **error)
{
    g_autofree char *path = path_join(json_text(module, "directory"), MODULE_RECORD);
    g_autoptr(json_t) found = bundle_read_json(whole, path);
    g_autoptr(json_t) record = json_is_object(found) ? json_incref(found) : json_object();
    json_object_set_new(record, "stored",
                        json_pack("{ss ss+ ss}", "key", json_text(module, "name"), "source",
                                  "stored ", json_text(module, "kind"), "version", version));
    g_autofree char *text = json_encode(record, JSON_INDENT(2) | JSON_SORT_KEYS);
    return bundle_put_text(whole, path, text, error);
}

static bool add_module(Call *call, Bundle *whole, const json_t *module, const Bundle *earlier,
                       GError **error)
{
    const CatalogKind *kind = catalog_kind(json_text(module, "kind"));
    const char *directory = json_text(module, "directory");
    Wanted wanted = {kind, json_text(module, "name"), json_text(module, "version"),
                     json_text(module, "account_id"), kind->is_regional ? call->region : NULL};
    g_autoptr(CatalogVersion) version = find_version(call, wanted, error);
    if (!version)
        return error_kind(*error) == ERR_NOT_FOUND && fail_as(error, ERR_TEMPLATE);
    g_autoptr(Bundle) content =
        version->digest ? bundles_get(call->store, version->digest) : bundle_new();
    g_autoptr(Bundle) copy = module_files(content, module, version->name, error);
    if (!copy)
        return false;
    g_autoptr(Bundle) earlier_copy = earlier ? bundle_below(earlier, directory) : NULL;
    if (earlier_copy && bundle_has_directory(earlier, directory) &&
        has_same_files(copy, earlier_copy))
        return bundle_add_all(whole, directory, earlier_copy, error);
    return bundle_add_all(whole, directory, copy, error) &&
           note_version(whole, module, version->name, error);
}

static bool add_provider(Call *call, Bundle *whole, const char *name, const char *pinned,
                         GError **error)
{
    Wanted wanted = {catalog_kind("provider"), name, .version = pinned};
    const char *mirror = call->home->config->tofu.provider_mirror;
    g_autofree char *address = path_join(PRIVATE_PROVIDERS, name);
    g_autoptr(GPtrArray) items = match(call, wanted);
    if (!items && mirror && files_exist(mirror, address))
        return true;
    if (!pinned)
        return fail(error, ERR_TEMPLATE,
                    "pin one exact version of the private provider '%s', as in version = \"1.0.0\"",
                    name);
    g_autoptr(CatalogVersion) version = find_version(call, wanted, error);
    if (!version)
        return fail_as(error, ERR_TEMPLATE);
    if (!version->digest)
        return fail(error, ERR_TEMPLATE,
                    "version %s of the provider '%s' has only a FunctionGraph URN, which tofu "
                    "cannot run; add a version with the provider's archive: "
                    "stackfan provider add-version %s VERSION --from FILE.zip",
                    pinned, name, name);
    g_autoptr(Bundle) content = bundles_get(call->store, version->digest);
    const BundleFile *archive = bundle_find(content, PROVIDER_ARCHIVE);
    g_autofree char *path = g_strdup_printf(
        PRIVATE_MIRROR "/%s/terraform-provider-%s_%s_" PLATFORM ".zip", address, name, pinned);
    return archive ? bundle_add(whole, path, archive->content, false, error)
                   : store_check(call->store, error);
}

static bool blame(const json_t *part, GError **error)
{
    g_prefix_error(error, "%s: ", json_text(part, "origin"));
    return false;
}

Bundle *vendoring_add_modules(Call *call, const Template *template, const Bundle *earlier,
                              bool upgrade, GError **error)
{
    g_autoptr(Bundle) whole = bundle_new();
    bool added = bundle_add_all(whole, "", template->stored, error);
    JSON_EACH_FIELD (directory, module, template->missing_modules)
        added = added && (add_module(call, whole, module, upgrade ? NULL : earlier, error) ||
                          blame(module, error));
    return added ? g_steal_pointer(&whole) : NULL;
}

Bundle *vendoring_add_providers(Call *call, Bundle *files, const json_t *providers,
                                const Bundle *earlier, GError **error)
{
    JSON_EACH_FIELD (name, provider, providers)
        if (!add_provider(call, files, name, json_text(provider, "version"), error) &&
            !blame(provider, error))
            return NULL;
    return earlier ? private_providers_borrow(files, earlier) : bundle_ref(files);
}
