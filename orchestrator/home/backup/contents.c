#include "home/backup/contents.h"

#include "home/backup/archive.h"
#include "home/home.h"
#include "home/keys/key_files.h"
#include "support/list.h"
#include "workers/executors/nomad/attempts.h"

#include <stdlib.h>

#define LITESTREAM_DIR "." DATABASE_FILE "-litestream"

typedef struct {
    const char *home;
    const Config *config;
    GPtrArray *skipped; /* real paths */
    const char *key_prefix;
    GPtrArray *entries;
    json_t *left_out;
} Walk;

static void entry_free(BackupEntry *entry)
{
    g_free(entry->name);
    g_free(entry->path);
    g_free(entry);
}

static void add_entry(const Walk *walk, const char *name, const char *path)
{
    bool is_vital = g_str_equal(name, BACKUP_HOME_PREFIX CONFIG_FILE) ||
                    g_strcmp0(path, walk->config->cloud.directory.file) == 0;
    BackupEntry entry = {g_strdup(name), g_strdup(path)};
    g_ptr_array_insert(walk->entries, is_vital ? 0 : -1, g_memdup2(&entry, sizeof entry));
}

/* Whether a file can be rebuilt, belongs to this machine's processes, or is another backup. */
static bool is_transient(const char *relative, const char *path)
{
    static const char *const names[] = {"cache",   "jobs",           ATTEMPTS_DIR, "socket",
                                        LOCK_FILE, (LITESTREAM_DIR), NULL};
    g_autofree char *name = g_path_get_basename(relative);
    /* The database is never opened here, since closing it would drop SQLite's locks. */
    if (g_strv_contains(names, relative) || g_str_has_prefix(relative, DATABASE_FILE) ||
        g_str_has_prefix(name, BACKUP_WORK_PREFIX))
        return true;
    g_autoptr(json_t) manifest =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? backup_file_manifest(path, NULL) : NULL;
    return manifest != NULL;
}

static bool add_tree(const Walk *walk, const char *relative, GError **error)
{
    g_autofree char *path = path_join(walk->home, relative);
    g_autofree char *real = realpath(path, NULL);
    if ((real &&
         (strings_contain(walk->skipped, real) || g_str_has_prefix(real, walk->key_prefix))) ||
        is_transient(relative, path))
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_autofree char *name = g_strconcat(BACKUP_HOME_PREFIX, relative, NULL);
        add_entry(walk, name, path);
        return true;
    }
    if (!g_file_test(path, G_FILE_TEST_IS_DIR) ||
        (*relative && g_file_test(path, G_FILE_TEST_IS_SYMLINK))) {
        json_array_append_new(walk->left_out, json_string(relative));
        return true;
    }
    g_autoptr(GPtrArray) children = files_list(path, error);
    for (guint i = 0; children && i < children->len; i++) {
        g_autofree char *child = path_join(relative, children->pdata[i]);
        if (!add_tree(walk, child, error))
            return false;
    }
    return children != NULL;
}

static void add_organization(const Walk *walk)
{
    const char *file = walk->config->cloud.directory.file;
    if (!file || path_is_within(file, walk->home))
        return;
    /* A missing file must not prevent the backup, since the database has its last reading. */
    if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
        add_entry(walk, BACKUP_ORGANIZATION, file);
    else
        json_array_append_new(walk->left_out, json_string(file));
}

static GPtrArray *list_skipped(const char *home, const Config *config)
{
    g_autoptr(GPtrArray) paths = strings_new();
    key_files_add_paths(paths, home, config->key_file);
    /* It may be an earlier key, which a restore must not put in the place of the right one. */
    g_ptr_array_add(paths, path_join(home, DEFAULT_KEY_FILE));
    g_ptr_array_add(paths, path_join(home, DATABASE_FILE));
    g_ptr_array_add(paths, path_join(home, DEFAULT_REPLICA_SOCKET));
    if (config->replica.socket)
        strings_add(paths, config->replica.socket);
    GPtrArray *skipped = list_new(free);
    FOR_EACH (const char, path, paths) {
        char *real = realpath(path, NULL);
        if (real)
            g_ptr_array_add(skipped, real);
    }
    return skipped;
}

GPtrArray *backup_contents(const char *home, const Config *config, json_t *left_out, GError **error)
{
    g_autoptr(GPtrArray) skipped = list_skipped(home, config);
    g_autoptr(GPtrArray) entries = list_new(entry_free);
    /* A rotation may be writing the next key, which must never be sealed under the present one. */
    g_autofree char *key = realpath(config->key_file, NULL);
    g_autofree char *key_prefix = g_strconcat(key ? key : config->key_file, ".", NULL);
    Walk walk = {home, config, skipped, key_prefix, entries, left_out};
    if (!add_tree(&walk, "", error))
        return NULL;
    add_organization(&walk);
    return g_steal_pointer(&entries);
}
