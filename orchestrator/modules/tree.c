#include "modules/tree.h"

#include "modules/reach.h"
#include "support/files.h"
#include "support/list.h"
#include "template/source.h"

#include <stdlib.h>
#include <string.h>

static char *disk_path(const TreeSource *source, const char *path)
{
    g_autofree char *relative = module_path_between(source->mount, path);
    return g_canonicalize_filename(relative, source->disk);
}

static void climb_to(Tree *tree, const char *path)
{
    int levels = 0;
    for (; module_path_leaves_top(path); path += MIN(strlen(path), strlen("../")))
        levels++;
    tree->climb = MAX(tree->climb, levels);
}

typedef struct {
    const char *complete; /* its own ignore file has decided there */
    bool (*leaves_out)(const char *disk, const char *name, const void *data);
    const void *data;
} Filter;

static bool filter_leaves_out(const char *disk, const char *name, const void *data)
{
    const Filter *filter = data;
    return g_strcmp0(disk, filter->complete) == 0 ||
           (filter->leaves_out && filter->leaves_out(disk, name, filter->data));
}

static bool needs_reading(const Tree *tree, const TreeSource *source, const char *path)
{
    return source->disk &&
           (source->is_fetched || !tree->complete || !module_path_is_within(path, tree->complete));
}

static bool take(Tree *tree, const TreeSource *source, const char *path, Filter filter,
                 GError **error)
{
    if (!needs_reading(tree, source, path))
        return true;
    g_autofree char *disk = disk_path(source, path);
    g_autofree char *complete =
        tree->complete && !source->is_fetched ? disk_path(source, tree->complete) : NULL;
    filter.complete = complete;
    /* A module may lie outside the template's work tree, and in one of its own. */
    g_autofree char *work_tree = source->is_fetched || tree->limit ? NULL : source_work_tree(disk);
    const char *boundary = work_tree ? work_tree
                           : source->is_fetched || path_is_within(disk, source->boundary)
                               ? source->boundary
                               : source->disk;
    SourceTree part = {disk, path, boundary, !source->is_fetched, NULL, filter_leaves_out, &filter};
    return !g_file_test(disk, G_FILE_TEST_EXISTS) || source_add_tree(tree->files, &part, error);
}

/* A path that does not exist yet still needs its place among the files if `may_be_new`, since
   planning may write there. */
static bool take_paths(Tree *tree, const TreeSource *source, const char *base,
                       const GPtrArray *paths, bool may_be_new, const Reach *reach, GError **error)
{
    FOR_EACH (const char, named, paths) {
        g_autofree char *path = module_follow_path(base, named);
        g_autofree char *disk = disk_path(source, path);
        g_autofree char *slashed = g_strconcat(
            "/", path + (source->is_fetched ? MIN(strlen(source->mount), strlen(path)) : 0), "/",
            NULL);
        if (g_str_equal(named, ".") || strstr(slashed, "/.git/") ||
            strstr(slashed, "/.terraform/") ||
            (source->is_fetched ? !module_path_is_within(path, source->mount)
                                : tree->limit && !path_is_within(disk, tree->limit)) ||
            !(may_be_new || g_file_test(disk, G_FILE_TEST_EXISTS)))
            continue;
        /* A directory above the module is named to get at something in it, and seldom as a whole.
         */
        Reach wide = *reach;
        wide.uses_any_file = true;
        bool is_above = module_path_is_within(base, path);
        if (module_path_leaves_top(path))
            climb_to(tree, path);
        else if (!take(tree, source, path,
                       (Filter){NULL, is_above ? reach_leaves_out : NULL, &wide}, error))
            return false;
    }
    return true;
}

static bool take_reach(Tree *tree, const TreeSource *source, const Module *module, GError **error)
{
    g_auto(Reach) reach = reach_of(module);
    if (reach.uses_directory &&
        !take(tree, source, module->directory, (Filter){NULL, reach_leaves_out, &reach}, error))
        return false;
    if (!take_paths(tree, source, module->directory, reach.from_module, true, &reach, error))
        return false;
    /* A fetched module must not choose among the user's files. Other text that only looks like a
       path, such as a firewall's rule, counts inside a work tree alone. */
    return source->is_fetched ||
           (take_paths(tree, source, tree->root, reach.from_root, true, &reach, error) &&
            take_paths(tree, source, tree->root, reach.read, false, &reach, error) &&
            (!tree->limit ||
             take_paths(tree, source, tree->root, reach.mentioned, false, &reach, error)));
}

Module *tree_take_module(Tree *tree, const TreeSource *source, const char *directory,
                         GError **error)
{
    if (source->is_fetched && !module_path_is_within(directory, source->mount))
        return fail_null(error, ERR_TEMPLATE, "the path leads out of the module's package");
    if (source->disk && module_path_leaves_top(directory)) {
        climb_to(tree, directory);
        return NULL;
    }
    if (!take(tree, source, directory, (Filter){.leaves_out = reach_leaves_out_all_but_code},
              error))
        return NULL;
    g_autoptr(Module) module = module_read(tree->files, directory, &tree->items, error);
    return module && (!source->disk || take_reach(tree, source, module, error)) && !tree->climb
               ? g_steal_pointer(&module)
               : NULL;
}
