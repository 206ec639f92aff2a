#include "modules/frozen.h"

#include "modules/credentials.h"
#include "support/files.h"
#include "support/list.h"
#include "support/private_paths.h"
#include "support/template_layout.h"
#include "template/address.h"
#include "template/values_files.h"
#include "template/variables.h"

#include <string.h>

static bool is_module_record(const char *path)
{
    return g_str_equal(path, MODULE_RECORD) || g_str_has_suffix(path, "/" MODULE_RECORD);
}

static bool is_own(const char *path, const char *fetched)
{
    return !path_is_within(path, fetched) && !path_is_within(path, PRIVATE_DIR) &&
           !is_module_record(path);
}

Bundle *frozen_own_files(const Bundle *files)
{
    g_autofree char *root = template_root(files);
    g_autofree char *fetched = bundle_path(root, FETCHED_MODULES_DIR);
    Bundle *own = bundle_new();
    g_autoptr(GPtrArray) all = bundle_files(files);
    FOR_EACH (const BundleFile, file, all)
        if (is_own(file->path, fetched))
            bundle_add(own, file->path, file->content, file->executable, NULL);
    return own;
}

static Bundle *code_of(const Bundle *files)
{
    Bundle *code = bundle_new();
    g_autoptr(GPtrArray) all = bundle_files(files);
    FOR_EACH (const BundleFile, file, all)
        if (!values_files_is_one(file->path) && !g_str_has_suffix(file->path, ".md") &&
            !g_str_equal(file->path, TEMPLATE_RECORD))
            bundle_add(code, file->path, file->content, file->executable, NULL);
    return code;
}

/* `part` is some of `files`. A commit that changed none of them makes no difference. */
static char *digest_of_own(const Bundle *files, Bundle *part, const char *more)
{
    g_autoptr(json_t) record = bundle_read_json(files, TEMPLATE_RECORD);
    g_autofree char *identity = g_strconcat(json_text_or(record, "root", "."), "\n",
                                            json_text_or(record, "source", ""), more, NULL);
    g_autoptr(json_t) texts = json_pack("{ss}", TEMPLATE_RECORD, identity);
    g_autoptr(Bundle) clean = credentials_remove(part, NULL);
    g_autoptr(Bundle) compared = bundle_with_texts(clean ? clean : part, texts, NULL);
    return g_strdup(bundle_digest(compared ? compared : part));
}

char *frozen_own_digest(const Bundle *files)
{
    g_autoptr(Bundle) own = frozen_own_files(files);
    return digest_of_own(files, own, "");
}

char *frozen_code_digest(const Bundle *files)
{
    g_autoptr(GString) local = g_string_new(NULL);
    g_autoptr(json_t) modules = frozen_modules(files);
    JSON_EACH (module, modules)
        if (address_is_local(json_text(module, "source")))
            g_string_append_printf(local, "\n%s", json_text_or(module, "checksum", ""));
    g_autoptr(Bundle) own = frozen_own_files(files);
    g_autoptr(Bundle) code = code_of(own);
    return digest_of_own(files, code, local->str);
}

bool frozen_same_code(const Bundle *a, const Bundle *b)
{
    g_autoptr(Bundle) first = code_of(a);
    g_autoptr(Bundle) second = code_of(b);
    return g_str_equal(bundle_digest(first), bundle_digest(second));
}

Bundle *frozen_with_modules_of(const Bundle *given, const Bundle *earlier, GError **error)
{
    g_autofree char *digest = frozen_own_digest(given);
    g_autofree char *earlier_digest = frozen_own_digest(earlier);
    g_autoptr(Bundle) kept = bundle_part(earlier, PRIVATE_DIR, false);
    if (g_str_equal(digest, earlier_digest))
        return g_steal_pointer(&kept);
    g_autofree char *root = template_root(earlier);
    g_autofree char *fetched = bundle_path(root, FETCHED_MODULES_DIR);
    g_autoptr(Bundle) whole = frozen_own_files(given);
    g_autoptr(GPtrArray) all = bundle_files(kept);
    FOR_EACH (const BundleFile, file, all)
        if (!is_own(file->path, fetched) &&
            !bundle_add(whole, file->path, file->content, file->executable, error))
            return NULL;
    return credentials_remove(whole, error);
}

char *frozen_checksum(const Bundle *files, const char *directory)
{
    g_autoptr(Bundle) part = bundle_below(files, directory);
    return g_strndup(bundle_digest(part), 16);
}

json_t *frozen_values(const json_t *base, const json_t *patch, const Template *template,
                      GError **error)
{
    g_autoptr(json_t) changes = variables_from_patch(patch, template, error);
    g_autoptr(json_t) merged = changes ? variables_merge(json_flag(patch, "replace") ? NULL : base,
                                                         json_field(patch, "unset"), changes)
                                       : NULL;
    return merged ? values_files_apply(merged, template) : NULL;
}

const char *frozen_changed_variable(const json_t *source_values, const json_t *values)
{
    JSON_EACH_FIELD (name, recorded, source_values) {
        const json_t *given = json_field(values, name);
        if (given ? !json_equal(json_field(given, "value"), recorded) : !json_is_null(recorded))
            return name;
    }
    return NULL;
}

static json_t *pick(const json_t *entry, json_t *view)
{
    static const char *const fields[] = {"source", "version", "commit", "checksum"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_put_text(view, fields[i], json_text(entry, fields[i]));
    return view;
}

json_t *frozen_modules(const Bundle *files)
{
    g_autoptr(json_t) by_name = json_object();
    g_autoptr(GPtrArray) names = strings_new();
    g_autoptr(GPtrArray) all = bundle_files(files);
    FOR_EACH (const BundleFile, file, all) {
        g_autoptr(json_t) record =
            is_module_record(file->path) ? bundle_read_json(files, file->path) : NULL;
        g_autoptr(json_t) entries = json_object();
        json_object_update(entries, json_field(record, "calls"));
        json_object_set(entries, "", json_field(record, "stored"));
        JSON_EACH_FIELD (call, entry, entries) {
            if (!json_text(entry, "key") || !json_text(entry, "source"))
                continue;
            /* Stored modules were frozen apart, and may use one name twice. */
            g_autofree char *name =
                json_field(by_name, json_text(entry, "key"))
                    ? g_strdup_printf("%s (%u)", json_text(entry, "key"), names->len)
                    : g_strdup(json_text(entry, "key"));
            json_object_set_new(by_name, name, pick(entry, json_pack("{ss}", "name", name)));
            strings_add(names, name);
        }
    }
    strings_sort(names);
    json_t *modules = json_array();
    FOR_EACH (const char, name, names)
        json_array_append(modules, json_field(by_name, name));
    return modules;
}

json_t *frozen_origin(const Bundle *files)
{
    g_autoptr(json_t) record = bundle_read_json(files, TEMPLATE_RECORD);
    return json_text(record, "source") ? pick(record, json_object()) : NULL;
}

char *frozen_describe(const json_t *item)
{
    GString *text = g_string_new(json_text(item, "source"));
    if (json_text(item, "version"))
        g_string_append_printf(text, " %s", json_text(item, "version"));
    const char *field = json_text(item, "commit") ? "commit" : "checksum";
    if (json_text(item, field))
        g_string_append_printf(text, " (%s %.12s)", field, json_text(item, field));
    return g_string_free(text, FALSE);
}
