#include "template/values_files.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/template_layout.h"
#include "support/text.h"
#include "template/hcl_value.h"
#include "template/variables.h"

#include <string.h>

#define QUOTED_MASK "\"" TEXT_MASK "\""

bool values_files_is_one(const char *path)
{
    return g_str_has_suffix(path, ".tfvars") || g_str_has_suffix(path, ".tfvars.json");
}

/* Weakest first. */
static const char *const LOADED[] = {"(^|/)terraform\\.tfvars(\\.json)?$",
                                     "\\.auto\\.tfvars(\\.json)?$"};

bool values_files_is_loaded(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LOADED); i++)
        if (g_regex_match_simple(LOADED[i], name, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0))
            return true;
    return false;
}

GPtrArray *values_files_list(const Bundle *files, const char *root)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GPtrArray) listed = bundle_files_in(files, root);
    for (size_t i = 0; i < G_N_ELEMENTS(LOADED); i++)
        FOR_EACH (BundleFile, file, listed)
            if (strstr(file->path, ".tfvars") &&
                g_regex_match_simple(LOADED[i], file->path, G_REGEX_DOLLAR_ENDONLY, 0))
                g_ptr_array_add(found, file);
    return found;
}

static json_t *read_entries(const BundleFile *file, GError **error)
{
    if (g_bytes_get_size(file->content) > MAX_VAR_FILE_BYTES)
        return fail_null(error, ERR_VARIABLE, "%s is larger than the limit of %zu MiB", file->path,
                         MAX_VAR_FILE_BYTES / MIB(1));
    g_autofree char *text = text_decode(file->content, file->path, error);
    g_autoptr(json_t) entries = json_array();
    return text && variables_read_file(text, file->path, entries, error) ? g_steal_pointer(&entries)
                                                                         : NULL;
}

static bool read_file(Template *template, const BundleFile *file, GError **error)
{
    g_autoptr(json_t) entries = read_entries(file, error);
    g_autoptr(json_t) taken = json_array();
    g_autoptr(GPtrArray) unused = strings_new();
    JSON_EACH (entry, entries) {
        const char *name = json_text(entry, "name");
        if (template_declaration(template, name) && !variables_is_builtin(name))
            json_array_append(taken, entry);
        else
            strings_add(unused, name);
    }
    g_autofree char *names = strings_join(unused, ", ");
    text_truncate(names, 400);
    if (unused->len)
        g_ptr_array_add(template->notices,
                        g_strdup_printf("%s: these values are not used, since the template does "
                                        "not declare them or Stackfan provides them: %s.",
                                        file->path, names));
    g_autoptr(json_t) patch = json_pack("{sO}", "set", taken);
    g_autoptr(json_t) values = entries ? variables_from_patch(patch, template, error) : NULL;
    JSON_EACH_FIELD (name, value, values)
        json_object_set_new(value, "from_file", json_true());
    return json_object_update(template->file_values, values) == 0;
}

bool values_files_read(Template *template, GError **error)
{
    g_autoptr(GPtrArray) files = values_files_list(template->stored, template->root);
    FOR_EACH (const BundleFile, file, files)
        if (!read_file(template, file, error))
            return false;
    return true;
}

json_t *values_files_apply(const json_t *values, const Template *template)
{
    json_t *all = json_object();
    JSON_EACH_FIELD (name, value, values)
        if (!json_flag(value, "from_file"))
            json_object_set(all, name, value);
    json_object_update_missing(all, template->file_values);
    return all;
}

bool values_files_check(const json_t *values, GError **error)
{
    JSON_EACH_FIELD (name, value, values)
        if (json_flag(value, "from_file") && g_str_equal(json_text(value, "value"), QUOTED_MASK))
            return fail(error, ERR_VARIABLE,
                        "the template's .tfvars file has the mask of a downloaded copy for '%s'; "
                        "put the value back, or give it with --var-env",
                        name);
    return true;
}

/* Returns NULL if the file has no sensitive value. */
static char *masked_text(const BundleFile *file, const Template *template)
{
    g_autoptr(json_t) entries = read_entries(file, NULL);
    g_autoptr(GString) assignments = g_string_new(NULL);
    g_autoptr(json_t) document = json_object();
    bool masked = false;
    JSON_EACH (entry, entries) {
        const char *name = json_text(entry, "name");
        const Declaration *declaration = template_declaration(template, name);
        bool secret = declaration && declaration->sensitive;
        const char *value = secret ? QUOTED_MASK : json_text(entry, "expression");
        g_string_append_printf(assignments, "%s = %s\n", name, value);
        json_object_set_new(document, name, hcl_literal(value));
        masked |= secret;
    }
    return !masked                                 ? NULL
           : g_str_has_suffix(file->path, ".json") ? json_encode(document, JSON_INDENT(2))
                                                   : g_strdup(assignments->str);
}

Bundle *values_files_masked(Bundle *files)
{
    g_autoptr(GPtrArray) all = bundle_files(files);
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    FOR_EACH (BundleFile, file, all)
        if (values_files_is_one(file->path))
            g_ptr_array_add(listed, file);
    g_autoptr(Template) template = listed->len ? template_load_root(files, NULL) : NULL;
    g_autoptr(json_t) texts = json_object();
    for (guint i = 0; template && i < listed->len; i++) {
        const BundleFile *file = listed->pdata[i];
        g_autofree char *text = masked_text(file, template);
        json_put_text(texts, file->path, text);
    }
    return json_object_size(texts) ? bundle_with_texts(files, texts, NULL) : bundle_ref(files);
}

Bundle *values_files_unmasked(Bundle *given, Bundle *earlier)
{
    g_autoptr(Bundle) masked = values_files_masked(earlier);
    if (masked == earlier)
        return bundle_ref(given);
    Bundle *whole = bundle_new();
    g_autoptr(GPtrArray) files = bundle_files(given);
    FOR_EACH (const BundleFile, file, files) {
        const BundleFile *shown = bundle_find(masked, file->path);
        const BundleFile *own = shown && g_bytes_equal(shown->content, file->content)
                                    ? bundle_find(earlier, file->path)
                                    : file;
        bundle_add(whole, file->path, own->content, file->executable, NULL);
    }
    return whole;
}
