#include "tosca/source.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"
#include "template/source.h"
#include "template/template.h"
#include "tosca/tosca.h"

#include <string.h>

#define PACKAGE_MAIN_FILE "blueprint.yaml"

static char *compile_text(const char *text, const char *file, GPtrArray *warnings, GError **error)
{
    const char *path = g_getenv("STACKFAN_TOSCA_ELEMENTS");
    g_autofree char *additions =
        path && *path ? text_read_file(path, MAX_TOSCA_BYTES, error) : NULL;
    g_autoptr(ToscaTable) table =
        additions || !path || !*path ? tosca_table_load(additions, path, error) : NULL;
    if (!table)
        g_prefix_error(error, "STACKFAN_TOSCA_ELEMENTS: ");
    return table ? tosca_compile(table, text, file, warnings, error) : NULL;
}

static bool is_package(const Bundle *bundle)
{
    g_autoptr(GPtrArray) files = bundle_files(bundle);
    FOR_EACH (const BundleFile, file, files)
        if (!strchr(file->path, '/') && template_is_source_file(file->path))
            return false;
    return bundle_find(bundle, PACKAGE_MAIN_FILE) != NULL;
}

bool tosca_source_is_package(const char *directory)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (template_is_source_file(names->pdata[i]))
            return false;
    return files_exist(directory, PACKAGE_MAIN_FILE);
}

static char *compile_package(const Bundle *bundle, const char *path, GPtrArray *warnings,
                             GError **error)
{
    const BundleFile *main_file = bundle_find(bundle, PACKAGE_MAIN_FILE);
    if (!main_file)
        return fail_null(error, ERR_TEMPLATE,
                         "%s has no " PACKAGE_MAIN_FILE " at its top level; name the TOSCA file",
                         path);
    g_autofree char *file = path_join(path, PACKAGE_MAIN_FILE);
    g_autofree char *text = text_decode(main_file->content, file, error);
    return text ? compile_text(text, file, warnings, error) : NULL;
}

static bool ends_in(const char *path, const char *pattern)
{
    return g_regex_match_simple(pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
           !g_file_test(path, G_FILE_TEST_IS_DIR);
}

char *tosca_source_compile(const char *path, GPtrArray *warnings, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || ends_in(path, "\\.zip$")) {
        g_autoptr(Bundle) bundle = source_read(path, error);
        return bundle ? compile_package(bundle, path, warnings, error) : NULL;
    }
    g_autofree char *text = text_read_file(path, MAX_TOSCA_BYTES, error);
    return text ? compile_text(text, path, warnings, error) : NULL;
}

Bundle *tosca_source_read(const char *path, GPtrArray *warnings, GError **error)
{
    g_autofree char *compiled = NULL;
    if (ends_in(path, "\\.(yaml|yml|json|tosca)$") && !template_is_source_file(path)) {
        compiled = tosca_source_compile(path, warnings, error);
    } else {
        g_autoptr(Bundle) files = source_read(path, error);
        if (!files || !is_package(files))
            return g_steal_pointer(&files);
        compiled = compile_package(files, path, warnings, error);
    }
    if (!compiled)
        return NULL;
    g_autoptr(Bundle) bundle = bundle_new();
    g_autoptr(GBytes) content = g_bytes_new(compiled, strlen(compiled));
    return bundle_add(bundle, "main.tf.json", content, false, error) ? g_steal_pointer(&bundle)
                                                                     : NULL;
}
