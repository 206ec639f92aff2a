#include "workers/runner/tree_changes.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "workers/runner/untrusted.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A GVariant of (path, st_mode, content or a link's target), with parents before their children.
   The mode of a removed path is 0. */
#define CHANGES_TYPE "a(ayuay)"

enum {
    MAX_DEPTH = 2 * MAX_NESTING
};

typedef struct {
    const char *top;
    const json_t *before; /* NULL while the snapshot is taken */
    GPtrArray *except;
    json_t *seen;
    GVariantBuilder *changes;
    size_t bytes;
    int count;
} Walk;

/* A program cannot set a file's ctime back. A directory's own content is only its mode. */
static json_t *identity_of(const struct stat *info)
{
    if (S_ISDIR(info->st_mode))
        return json_sprintf("%o", info->st_mode);
    return json_sprintf("%o %lu %ld %ld.%ld", info->st_mode, (unsigned long)info->st_ino,
                        (long)info->st_size, (long)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
}

static GBytes *content_of(const char *path, const struct stat *info, GError **error)
{
    if (S_ISREG(info->st_mode)) {
        if (!(info->st_mode & S_IRUSR))
            chmod(path, S_IRUSR);
        return untrusted_read(path, MAX_PLAN_FILES_BYTES, error);
    }
    if (!S_ISLNK(info->st_mode))
        return g_bytes_new(NULL, 0);
    char *target = g_file_read_link(path, error);
    return target ? g_bytes_new_take(target, strlen(target)) : NULL;
}

static bool add_change(Walk *walk, const char *relative, const struct stat *info, GError **error)
{
    walk->bytes += strlen(relative) + (S_ISDIR(info->st_mode) ? 0 : (size_t)info->st_size);
    if (++walk->count > MAX_PLAN_FILES || walk->bytes > MAX_PLAN_FILES_BYTES)
        return fail(error, ERR_TEMPLATE,
                    "at '%s' they pass the limit of %zu MiB or %d files; have the template write "
                    "what its apply does not need to TMPDIR",
                    relative, MAX_PLAN_FILES_BYTES / MIB(1), MAX_PLAN_FILES);
    g_autofree char *path = path_join(walk->top, relative);
    g_autoptr(GBytes) content = content_of(path, info, error);
    if (content)
        g_variant_builder_add(walk->changes, "(^ayu@ay)", relative, info->st_mode,
                              g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, content, TRUE));
    return content != NULL;
}

static bool visit(Walk *walk, const char *relative, int depth, GError **error)
{
    g_autofree char *path = path_join(walk->top, relative);
    struct stat info;
    if (lstat(path, &info) != 0)
        return fail_errno(error, "read", relative);
    if (!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode) && !S_ISLNK(info.st_mode))
        return true;
    if (depth > MAX_DEPTH)
        return fail(error, ERR_TEMPLATE, "'%.80s...' is nested more than %d deep", relative,
                    MAX_DEPTH);
    json_t *identity = identity_of(&info);
    json_object_set_new_nocheck(walk->seen, relative, identity);
    if (walk->except && strings_contain(walk->except, relative))
        return true;
    if (walk->before && depth > 0 &&
        !json_equal(identity, json_object_get(walk->before, relative)) &&
        !add_change(walk, relative, &info, error))
        return false;
    if (!S_ISDIR(info.st_mode))
        return true;
    if ((info.st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    g_autoptr(GPtrArray) names = files_list(path, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *child = path_join(relative, names->pdata[i]);
        if (!visit(walk, child, depth + 1, error))
            return false;
    }
    return names != NULL;
}

json_t *tree_snapshot(const char *top, GError **error)
{
    g_autoptr(json_t) seen = json_object();
    return visit(&(Walk){top, .seen = seen}, "", 0, error) ? g_steal_pointer(&seen) : NULL;
}

GBytes *tree_changes_capture(const char *top, const json_t *snapshot, const json_t *except,
                             GError **error)
{
    g_autoptr(GPtrArray) left_out = json_to_strings(except);
    g_autoptr(json_t) seen = json_object();
    g_autoptr(GVariantBuilder) changes = g_variant_builder_new(G_VARIANT_TYPE(CHANGES_TYPE));
    Walk walk = {top, snapshot, left_out, seen, .changes = changes};
    if (!visit(&walk, "", 0, error))
        return NULL;
    JSON_EACH_FIELD (relative, identity, snapshot)
        if (!json_object_get(seen, relative) && !strings_contain(left_out, relative) &&
            !add_change(&walk, relative, &(struct stat){0}, error))
            return NULL;
    g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_builder_end(changes));
    return g_variant_get_data_as_bytes(all);
}

static bool restore(const char *top, const char *relative, guint32 mode, GVariant *content,
                    GError **error)
{
    g_autofree char *rooted = g_strconcat("/", relative, NULL);
    g_autofree char *plain = g_canonicalize_filename(rooted, NULL);
    g_autofree char *parent = g_path_get_dirname(relative);
    if (!*relative || *relative == '/' || !g_str_equal(rooted, plain))
        return fail(error, ERR_INVALID, "the saved plan has a file outside its template");
    /* What is to be removed may have gone with its parent. */
    if (!untrusted_is_directory(top, parent))
        return !mode || fail(error, ERR_INVALID, "the saved plan has a file outside its template");
    g_autofree char *path = path_join(top, relative);
    if (!S_ISDIR(mode) || !untrusted_is_directory(top, relative))
        files_remove_tree(path);
    if (!mode)
        return true;
    if (!S_ISDIR(mode) && untrusted_exists(path))
        return fail(error, ERR_INTERNAL, "cannot replace %s", path);
    gsize size = 0;
    const char *data = g_variant_get_fixed_array(content, &size, 1);
    if (S_ISLNK(mode)) {
        g_autofree char *target = g_strndup(data ? data : "", size);
        return symlink(target, path) == 0 || fail_errno(error, "create", path);
    }
    bool made = S_ISDIR(mode)
                    ? mkdir(path, S_IRWXU) == 0 || untrusted_is_directory(top, relative) ||
                          fail_errno(error, "create", path)
                    : files_write_bytes(path, data, size, S_IRUSR | S_IWUSR, error);
    return made && (chmod(path, (mode & ACCESSPERMS) | (S_ISDIR(mode) ? S_IRWXU : 0)) == 0 ||
                    fail_errno(error, "create", path));
}

bool tree_changes_restore(const char *top, GBytes *changes, GError **error)
{
    g_autoptr(GVariant) all =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(CHANGES_TYPE), changes, FALSE));
    for (gsize i = 0, count = g_variant_n_children(all); i < count; i++) {
        g_autofree char *relative = NULL;
        guint32 mode = 0;
        g_autoptr(GVariant) content = NULL;
        g_variant_get_child(all, i, "(^ayu@ay)", &relative, &mode, &content);
        if (!restore(top, relative, mode, content, error))
            return false;
    }
    return true;
}
