#include "template/source.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "template/source_files.h"
#include "template/template.h"
#include "template/zip.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Bundle *bundle;
    const char *root; /* with links resolved */
    GPtrArray *open_directories;
    int entries;
} Walk;

static bool walk_directory(Walk *walk, const char *directory, const char *prefix, GError **error);

static bool walk_entry(Walk *walk, const char *path, const char *relative, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    struct stat info;
    if (!real || stat(real, &info) != 0)
        return fail(error, ERR_TEMPLATE, "cannot read %s: %s", path, g_strerror(errno));
    size_t root_length = strlen(walk->root);
    if (!g_str_has_prefix(real, walk->root) || (real[root_length] && real[root_length] != '/'))
        return fail(error, ERR_TEMPLATE,
                    "%s is a link to %s, outside the template; replace it with a copy", relative,
                    real);
    /* Links between directories can multiply entries without adding a single file. */
    if (++walk->entries > 2 * MAX_TEMPLATE_FILES)
        return fail(error, ERR_TEMPLATE, "the template passes the limit of %d files",
                    MAX_TEMPLATE_FILES);
    if (S_ISDIR(info.st_mode)) {
        if (strings_contain(walk->open_directories, real))
            return fail(error, ERR_TEMPLATE, "%s is a link to a directory above it; remove it",
                        relative);
        g_autofree char *prefix = g_strconcat(relative, "/", NULL);
        return walk_directory(walk, real, prefix, error);
    }
    if (!S_ISREG(info.st_mode))
        return fail(error, ERR_TEMPLATE, "%s is not a regular file; remove it", relative);
    g_autoptr(GBytes) content = files_read(real, MAX_TEMPLATE_BYTES, error);
    return content && source_add_file(walk->bundle, relative, content, info.st_mode, error);
}

static bool walk_directory(Walk *walk, const char *directory, const char *prefix, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(directory, error);
    if (!names)
        return false;
    strings_add(walk->open_directories, directory);
    FOR_EACH (const char, name, names) {
        g_autofree char *path = path_join(directory, name);
        g_autofree char *relative = g_strconcat(prefix, name, NULL);
        if (!source_is_left_out(name) && !walk_entry(walk, path, relative, error))
            return false;
    }
    g_ptr_array_remove_index(walk->open_directories, walk->open_directories->len - 1);
    return true;
}

Bundle *source_read(const char *path, GError **error)
{
    g_autoptr(Bundle) bundle = bundle_new();
    g_autofree char *root = g_file_test(path, G_FILE_TEST_IS_DIR) ? realpath(path, NULL) : NULL;
    if (root) {
        g_autoptr(GPtrArray) open_directories = strings_new();
        Walk walk = {bundle, root, open_directories, 0};
        return walk_directory(&walk, root, "", error) ? g_steal_pointer(&bundle) : NULL;
    }
    g_autoptr(GBytes) content = files_read(path, MAX_TEMPLATE_BYTES, error);
    if (!content)
        return NULL;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(lower, ".zip"))
        return zip_read(content, path, false, error);
    if (!template_is_source_file(name))
        return fail_null(error, ERR_TEMPLATE,
                         "%s is not a template; give a directory, or a .tf, .tf.json or .zip file, "
                         "or TOSCA in a .yaml or .json file",
                         path);
    return source_add_file(bundle, name, content, 0, error) ? g_steal_pointer(&bundle) : NULL;
}
