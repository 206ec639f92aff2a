#include "home/backup/backup.h"

#include "home/backup/archive.h"
#include "home/backup/contents.h"
#include "home/home.h"
#include "home/keys/key_files.h"
#include "store/sqlite/migration.h"
#include "store/statistics.h"
#include "support/list.h"
#include "support/work_dir.h"

#include <sys/stat.h>

static bool add_files(BackupWriter *writer, const char *home, const Config *config,
                      json_t *left_out, GError **error)
{
    g_autoptr(GPtrArray) entries = backup_contents(home, config, left_out, error);
    if (!entries)
        return false;
    FOR_EACH (const BackupEntry, entry, entries)
        if (!backup_writer_add_file(writer, entry->name, entry->path, error))
            return false;
    return true;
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
    g_auto(Fd) lock =
        check_target(home, target, consent, error) ? key_files_lock(home, false, -1, error) : -1;
    g_autoptr(Config) config = lock >= 0 ? config_load(home, error) : NULL;
    if (config && g_str_equal(target, config->key_file))
        return fail_null(error, ERR_INVALID, "%s is the home's key; name another file", target);
    g_autoptr(Vault) vault = config ? key_files_open(home, config->key_file, error) : NULL;
    g_autoptr(WorkDir) work = vault ? work_dir_new(directory, BACKUP_WORK_PREFIX, error) : NULL;
    if (!work)
        return NULL;
    g_autofree char *copy = path_join(work->path, DATABASE_FILE);
    g_autofree char *archive = path_join(work->path, "archive");
    g_autoptr(json_t) manifest = copy_database(home, vault, copy, error);
    if (!manifest)
        return NULL;
    json_put_text(manifest, "home", home);
    json_put_text(manifest, "key_file", config->key_file);
    g_autoptr(BackupWriter) writer = backup_writer_new(archive, vault, manifest, error);
    g_autoptr(json_t) left_out = json_array();
    struct stat info = {0};
    if (!writer || !backup_writer_add_database(writer, copy, error) ||
        !add_files(writer, home, config, left_out, error) || !backup_writer_finish(writer, error) ||
        !files_publish(archive, target, error))
        return NULL;
    stat(target, &info);
    json_t *answer =
        json_pack("{sI sO sO}", "bytes", (json_int_t)info.st_size, "unfinished_operations",
                  json_field(manifest, "unfinished_operations"), "left_out", left_out);
    g_autofree char *key_id = vault_key_id(vault);
    json_put_text(answer, "key_id", key_id);
    json_put_text(answer, "file", target);
    json_put_text(answer, "key_file", config->key_file);
    return answer;
}
