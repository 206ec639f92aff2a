#include "template/source.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/home_files.h"
#include "support/list.h"
#include "template/ignore_rules.h"
#include "template/module.h"
#include "template/source_files.h"
#include "template/template.h"
#include "template/zip.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Bundle *bundle;
    const SourceTree *tree;
    IgnoreRules *ignored;
    GPtrArray *open_directories;
    int entries;
} Walk;

static bool walk_directory(Walk *walk, const char *directory, const char *relative, GError **error);

/* Where the entry lies on disk, if links are not followed. Ignore rules go by that. */
static char *apparent_path(const Walk *walk, const char *relative)
{
    g_autofree char *rest = module_path_between(walk->tree->path, relative);
    return g_canonicalize_filename(rest, walk->tree->disk);
}

static bool is_ignored(const Walk *walk, const char *path, const char *relative)
{
    if (!walk->ignored->len)
        return false;
    g_autofree char *apparent = apparent_path(walk, relative);
    bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    return ignore_rules_match(walk->ignored, apparent, is_directory) &&
           (!is_directory || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
            !ignore_rules_may_except(walk->ignored, apparent));
}

/* A repository's own files can hold credentials. */
static bool is_in_bounds(const char *real, const char *boundary)
{
    if (!path_is_within(real, boundary))
        return false;
    g_autofree char *rest = g_strconcat("/", real + strlen(boundary), "/", NULL);
    return !strstr(rest, "/.git/");
}

/* Copies and backups count too. The names of the directories above say nothing. */
static bool may_be_state(const char *relative)
{
    const char *slash = strrchr(relative, '/');
    return strstr(slash ? slash : relative, ".tfstate") && !template_is_source_file(relative);
}

static bool walk_entry(Walk *walk, const char *path, const char *relative, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    struct stat info;
    bool exists = real && stat(real, &info) == 0;
    const char *own = walk->tree->own;
    if (!(own && module_path_is_within(relative, own)) &&
        (exists ? !S_ISDIR(info.st_mode) && may_be_state(relative)
                : errno == ENOENT && !template_is_source_file(relative)))
        return true;
    if (!exists)
        return fail(error, ERR_TEMPLATE, "cannot read %s: %s", path, g_strerror(errno));
    if (!is_in_bounds(real, walk->tree->boundary))
        return fail(error, ERR_TEMPLATE,
                    "%s is a link to %s, outside the template; replace it with a copy, list it "
                    "in " IGNORE_FILE ", or give a wider root as ROOT//SUBDIR",
                    relative, real);
    /* Links between directories can multiply entries without adding a single file. */
    if (++walk->entries > 2 * MAX_TEMPLATE_FILES)
        return fail(error, ERR_TEMPLATE, "the template passes the limit of %d files",
                    MAX_TEMPLATE_FILES);
    if (S_ISDIR(info.st_mode)) {
        if (strings_contain(walk->open_directories, real))
            return fail(error, ERR_TEMPLATE, "%s is a link to a directory above it; remove it",
                        relative);
        return walk_directory(walk, real, relative, error);
    }
    if (!S_ISREG(info.st_mode))
        return fail(error, ERR_TEMPLATE, "%s is not a regular file; remove it", relative);
    if (bundle_find(walk->bundle, relative))
        return true;
    g_autoptr(GBytes) content = files_read(real, MAX_TEMPLATE_BYTES, error);
    return content && source_add_file(walk->bundle, relative, content, info.st_mode, error);
}

static bool read_ignore_file(Walk *walk, const char *directory, const char *apparent,
                             GError **error)
{
    g_autofree char *path = path_join(directory, IGNORE_FILE);
    if (!walk->tree->obeys_ignore_files || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GBytes) content = files_read(path, MAX_IGNORE_FILE_BYTES, error);
    return content && ignore_rules_add(walk->ignored, apparent, content, error);
}

/* Reads those of the directories above `path`, from the boundary down. */
static bool read_outer_ignore_files(Walk *walk, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_str_equal(parent, "/") || !path_is_within(parent, walk->tree->boundary) ||
           (read_outer_ignore_files(walk, parent, error) &&
            read_ignore_file(walk, parent, parent, error));
}

static bool walk_directory(Walk *walk, const char *directory, const char *relative, GError **error)
{
    const SourceTree *tree = walk->tree;
    guint outer_rules = walk->ignored->len;
    g_autoptr(GPtrArray) names = files_list(directory, error);
    g_autofree char *apparent = apparent_path(walk, relative);
    if (!names || !read_ignore_file(walk, directory, apparent, error))
        return false;
    strings_add(walk->open_directories, directory);
    FOR_EACH (const char, name, names) {
        g_autofree char *path = path_join(directory, name);
        g_autofree char *child = bundle_path(relative, name);
        /* A home holds the key to every state. */
        if (source_is_left_out(name) || files_exist(path, DATABASE_FILE) ||
            is_ignored(walk, path, child) ||
            (tree->leaves_out && tree->leaves_out(path, name, tree->data)))
            continue;
        if (!walk_entry(walk, path, child, error))
            return false;
    }
    g_ptr_array_remove_index(walk->open_directories, walk->open_directories->len - 1);
    g_ptr_array_set_size(walk->ignored, (gint)outer_rules);
    return true;
}

bool source_add_tree(Bundle *bundle, const SourceTree *tree, GError **error)
{
    g_autoptr(GPtrArray) ignored = ignore_rules_new();
    g_autoptr(GPtrArray) open_directories = strings_new();
    Walk walk = {bundle, tree, ignored, open_directories, 0};
    if (tree->obeys_ignore_files && files_exist(tree->disk, DATABASE_FILE))
        return !tree->own || fail(error, ERR_TEMPLATE,
                                  "%s is a Stackfan home, which holds the key to every state; give "
                                  "the template a directory of its own",
                                  tree->disk);
    if (!read_outer_ignore_files(&walk, tree->disk, error))
        return false;
    if (!tree->is_optional)
        ignore_rules_exempt(ignored, tree->disk);
    return is_ignored(&walk, tree->disk, tree->path) ||
           walk_entry(&walk, tree->disk, tree->path, error);
}

char *source_work_tree(const char *directory)
{
    if (files_exist(directory, ".git"))
        return g_strdup(directory);
    g_autofree char *parent = g_path_get_dirname(directory);
    return g_str_equal(parent, directory) ? NULL : source_work_tree(parent);
}

static Bundle *without_ignored(Bundle *unpacked, GError **error)
{
    const BundleFile *list = bundle_find(unpacked, IGNORE_FILE);
    g_autoptr(GPtrArray) rules = ignore_rules_new();
    if (list && !ignore_rules_add(rules, ".", list->content, error))
        return NULL;
    Bundle *kept = bundle_new();
    g_autoptr(GPtrArray) files = bundle_files(unpacked);
    FOR_EACH (const BundleFile, file, files)
        if (!ignore_rules_match(rules, file->path, false))
            bundle_add(kept, file->path, file->content, file->executable, NULL);
    return kept;
}

Bundle *source_read(const char *path, GError **error)
{
    g_autoptr(Bundle) bundle = bundle_new();
    g_autofree char *root = g_file_test(path, G_FILE_TEST_IS_DIR) ? realpath(path, NULL) : NULL;
    if (root) {
        g_autofree char *work_tree = source_work_tree(root);
        SourceTree tree = {root, ".", work_tree ? work_tree : root, true, .own = "."};
        return source_add_tree(bundle, &tree, error) ? g_steal_pointer(&bundle) : NULL;
    }
    g_autoptr(GBytes) content = files_read(path, MAX_TEMPLATE_BYTES, error);
    if (!content)
        return NULL;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(lower, ".zip")) {
        g_autoptr(Bundle) unpacked = zip_read(content, path, false, error);
        return unpacked ? without_ignored(unpacked, error) : NULL;
    }
    if (!template_is_source_file(name))
        return fail_null(error, ERR_TEMPLATE,
                         "%s is not a template; give a directory, or a .tf, .tf.json or .zip file, "
                         "or TOSCA in a .yaml or .json file",
                         path);
    return source_add_file(bundle, name, content, 0, error) ? g_steal_pointer(&bundle) : NULL;
}
