#include "home/replica/carried_files.h"

#include "home/backup/archive.h"
#include "home/backup/contents.h"
#include "store/home_files.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/list.h"

#include <stdint.h>
#include <sys/stat.h>

#define MAX_CARRIED_BYTES MIB(64)

enum {
    MAX_CARRIED_FILES = 1000
};

typedef struct {
    GPtrArray *kept;    /* names */
    GPtrArray *changed; /* HomeFile */
    json_t *left_out;
    size_t bytes;
} Survey;

/* A file that is large, or goes while it is read, must not keep the others from being copied. */
static bool survey_file(Survey *survey, Store *store, const BackupEntry *entry)
{
    struct stat info;
    if (stat(entry->path, &info) != 0 || survey->kept->len >= MAX_CARRIED_FILES ||
        (size_t)info.st_size > MAX_CARRIED_BYTES - survey->bytes)
        return false;
    g_autofree char *stamp =
        g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)info.st_ino, (intmax_t)info.st_size,
                        (intmax_t)info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
    g_autofree char *stored = home_files_stamp(store, entry->name);
    if (g_strcmp0(stamp, stored) != 0) {
        GBytes *content = files_read(entry->path, MAX_CARRIED_BYTES, NULL);
        if (!content)
            return false;
        HomeFile file = {g_strdup(entry->name), g_steal_pointer(&stamp), info.st_mode & S_IXUSR,
                         content};
        g_ptr_array_add(survey->changed, g_memdup2(&file, sizeof file));
    }
    survey->bytes += (size_t)info.st_size;
    strings_add(survey->kept, entry->name);
    return true;
}

static json_t *make_manifest(const Store *store, const char *home, const Config *config,
                             json_t *left_out)
{
    g_autofree char *fingerprint = vault_fingerprint(store_vault(store));
    json_t *manifest =
        json_pack("{sI ss sb sO}", "time", (json_int_t)now_ms(), "key_fingerprint", fingerprint,
                  "holds_jobs", config->replica.holds_jobs, "left_out", left_out);
    json_put_text(manifest, "home", home);
    json_put_text(manifest, "key_file", config->key_file);
    return manifest;
}

bool carried_files_save(Store *store, const char *home, const Config *config, bool always,
                        GError **error)
{
    g_autoptr(json_t) left_out = json_array();
    g_autoptr(GPtrArray) entries = backup_contents(home, config, left_out, error);
    if (!entries)
        return false;
    g_autoptr(GPtrArray) kept = strings_new();
    g_autoptr(GPtrArray) changed = list_new(home_file_free);
    Survey survey = {kept, changed, left_out, 0};
    FOR_EACH (const BackupEntry, entry, entries)
        if (!survey_file(&survey, store, entry))
            json_array_append_new(left_out, json_string(entry->path));
    g_autoptr(GPtrArray) stored = home_files_names(store);
    if (!always && changed->len == 0 && stored->len == kept->len)
        return store_check(store, error);
    store_begin_write(store);
    FOR_EACH (const char, name, stored)
        if (!strings_contain(kept, name))
            home_files_remove(store, name);
    FOR_EACH (const HomeFile, file, changed)
        home_files_put(store, file);
    g_autoptr(json_t) manifest = make_manifest(store, home, config, left_out);
    home_files_put_manifest(store, manifest);
    return store_commit(store, error);
}

bool carried_files_end_hold(Store *store, GError **error)
{
    g_autoptr(json_t) manifest = home_files_manifest(store);
    if (!json_flag(manifest, "holds_jobs"))
        return store_check(store, error);
    json_object_del(manifest, "holds_jobs");
    store_begin_write(store);
    home_files_put_manifest(store, manifest);
    return store_commit(store, error);
}

static bool unpack_file(Store *store, const char *name, const char *directory, json_t *left_out,
                        GError **error)
{
    DamageCatch catch = damage_catch(store);
    g_autoptr(HomeFile) file = home_files_get(store, name);
    g_autofree char *damage = damage_caught(&catch);
    if (!store_check(store, error))
        return false;
    if (damage) {
        json_array_append_new(left_out, json_sprintf("%s (damaged)", name));
        return true;
    }
    if (!file || !backup_name_is_plain(name))
        return fail(error, ERR_INVALID, "the copy's list of the home's files is damaged");
    g_autofree char *path = path_join(directory, name);
    g_autofree char *parent = g_path_get_dirname(path);
    return files_make_dir(parent, error) &&
           files_write_bytes(path, g_bytes_get_data(file->content, NULL),
                             g_bytes_get_size(file->content), file->executable ? 0700 : 0600,
                             error);
}

bool carried_files_unpack(Store *store, const char *directory, json_t *left_out, GError **error)
{
    g_autoptr(GPtrArray) names = home_files_names(store);
    FOR_EACH (const char, name, names)
        if (!unpack_file(store, name, directory, left_out, error))
            return false;
    return store_check(store, error);
}
