#include "home/backup/backup.h"

#include "home/backup/archive.h"
#include "home/home.h"
#include "store/sqlite/migration.h"
#include "store/statistics.h"
#include "support/files.h"
#include "support/list.h"
#include "workers/executors/nomad/attempts.h"

#include <sys/stat.h>

#define WORK_PREFIX ".stackfan-backup"

typedef struct {
    const char *home;
    const Config *config;
    BackupWriter *writer;
    json_t *left_out;
} Walk;

/* Whether a file can be rebuilt, belongs to this machine's processes, or is another backup. */
static bool is_transient(const char *relative, const char *path)
{
    static const char *const names[] = {"cache", "jobs", ATTEMPTS_DIR, "socket", LOCK_FILE, NULL};
    g_autofree char *name = g_path_get_basename(relative);
    g_autoptr(json_t) manifest =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_prefix(relative, DATABASE_FILE)
            ? backup_file_manifest(path, NULL)
            : NULL;
    return g_strv_contains(names, relative) || g_str_has_prefix(relative, DATABASE_FILE) ||
           g_str_has_prefix(name, WORK_PREFIX) || manifest;
}

static bool add_tree(const Walk *walk, const char *relative, GError **error)
{
    g_autofree char *path = path_join(walk->home, relative);
    g_autofree char *name = g_strconcat(BACKUP_HOME_PREFIX, relative, NULL);
    if (g_str_equal(path, walk->config->key_file) || is_transient(relative, path))
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return backup_writer_add_file(walk->writer, name, path, error);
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

static bool add_organization(const Walk *walk, GError **error)
{
    const char *file = walk->config->cloud.directory.file;
    if (!file || path_is_within(file, walk->home))
        return true;
    /* A missing file must not prevent the backup, since the database has its last reading. */
    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR))
        return json_array_append_new(walk->left_out, json_string(file)) == 0;
    return backup_writer_add_file(walk->writer, BACKUP_ORGANIZATION, file, error);
}

/* Returns the manifest. */
static json_t *copy_database(const char *home, const Vault *vault, const char *copy, GError **error)
{
    g_autofree char *path = path_join(home, DATABASE_FILE);
    gint64 time = now_ms();
    g_autoptr(Store) live = store_open_as_it_is(path, vault, error);
    g_autoptr(Store) store =
        live && store_copy(live, copy, error) ? store_open_as_it_is(copy, vault, error) : NULL;
    if (!store)
        return NULL;
    g_autoptr(json_t) manifest =
        json_pack("{ss sI si si}", "stackfan_version", STACKFAN_VERSION, "time", (json_int_t)time,
                  "database_format", store_format(store), "unfinished_operations",
                  statistics_unfinished_operations(store));
    return store_check(store, error) ? g_steal_pointer(&manifest) : NULL;
}

static bool check_target(const char *home, const char *file, bool consent, GError **error)
{
    if (!files_exist(home, DATABASE_FILE))
        return fail(error, ERR_INVALID,
                    "%s holds no Stackfan database, so there is nothing to back up; check --home "
                    "or STACKFAN_HOME",
                    home);
    if (!g_file_test(file, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERR_INVALID, "%s is not a regular file; name the file to write", file);
    g_autofree char *database = path_join(home, DATABASE_FILE);
    g_autoptr(json_t) manifest =
        g_str_has_prefix(file, database) ? NULL : backup_file_manifest(file, NULL);
    if (!manifest && path_is_within(file, home))
        return fail(error, ERR_INVALID, "%s is one of the home's own files; name another", file);
    return manifest || consent ||
           fail(error, ERR_CONSENT,
                "%s exists, and is not a backup; name another file, or pass --yes to replace it",
                file);
}

json_t *backup_write(const char *home, const char *file, bool consent, GError **error)
{
    g_autofree char *target = g_canonicalize_filename(file, NULL);
    g_autofree char *directory = g_path_get_dirname(target);
    g_autoptr(Config) config =
        check_target(home, target, consent, error) ? config_load(home, error) : NULL;
    if (config && g_str_equal(target, config->key_file))
        return fail_null(error, ERR_INVALID, "%s is the home's key; name another file", target);
    g_autoptr(Vault) vault = config ? vault_open(config->key_file, false, error) : NULL;
    g_autoptr(TempDir) work = vault ? temp_dir_new(directory, WORK_PREFIX, error) : NULL;
    if (!work)
        return NULL;
    g_autofree char *copy = path_join(work, DATABASE_FILE);
    g_autofree char *archive = path_join(work, "archive");
    g_autoptr(json_t) manifest = copy_database(home, vault, copy, error);
    if (!manifest)
        return NULL;
    json_put_text(manifest, "home", home);
    json_put_text(manifest, "key_file", config->key_file);
    g_autoptr(BackupWriter) writer = backup_writer_new(archive, vault, manifest, error);
    g_autoptr(json_t) left_out = json_array();
    Walk walk = {home, config, writer, left_out};
    struct stat info = {0};
    if (!writer || !backup_writer_add_database(writer, copy, error) ||
        !add_tree(&walk, "", error) || !add_organization(&walk, error) ||
        !backup_writer_finish(writer, error) || !files_publish(archive, target, error))
        return NULL;
    stat(target, &info);
    json_t *answer =
        json_pack("{sI sO sO}", "bytes", (json_int_t)info.st_size, "unfinished_operations",
                  json_field(manifest, "unfinished_operations"), "left_out", left_out);
    json_put_text(answer, "file", target);
    json_put_text(answer, "key_file", config->key_file);
    return answer;
}
