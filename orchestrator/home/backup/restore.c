#include "home/backup/restore.h"

#include "engine/abandon.h"
#include "home/backup/archive.h"
#include "home/config/writing.h"
#include "home/home.h"
#include "home/keys/key_files.h"
#include "home/keys/key_record.h"
#include "home/replica/carried_files.h"
#include "home/replica/litestream.h"
#include "store/audit.h"
#include "store/credentials.h"
#include "store/home_files.h"
#include "store/principals.h"
#include "store/sqlite/migration.h"
#include "store/statistics.h"
#include "support/bounds.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>
#include <sys/stat.h>

#define WORK_PREFIX ".stackfan-restore"

typedef struct {
    const char *home;
    const char *draft; /* where the home is put together */
    const char *key_file;
    Vault *vault;
    json_t *answer;
    bool revoke_keys;
    const char *reason;
} Restoring;

static bool check_vacant(const char *home, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(home, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_equal(name, DEFAULT_KEY_FILE) && !g_str_equal(name, "lost+found") &&
            !g_str_has_prefix(name, WORK_PREFIX))
            return fail(error, ERR_CONFLICT,
                        "%s is not empty, and a restore replaces nothing; move it aside, or name a "
                        "new directory with --home",
                        home);
    }
    return true;
}

/* Where a later rotation has put the backup's key, if that is on this machine. */
static char *retired_key(const json_t *manifest)
{
    g_autofree char *path =
        key_files_retired_path(json_text_or(manifest, "key_file", DEFAULT_KEY_FILE),
                               json_text_or(manifest, "key_fingerprint", ""));
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static char *find_key(const char *home, const json_t *manifest, const char *given, GError **error)
{
    const char *original = json_text_or(manifest, "key_file", DEFAULT_KEY_FILE);
    if (given && files_exist(home, DEFAULT_KEY_FILE)) {
        g_autofree char *present = path_join(home, DEFAULT_KEY_FILE);
        g_autoptr(Vault) vault = vault_open(present, false, NULL);
        if (!vault || !backup_manifest_fits(manifest, vault))
            return fail_null(error, ERR_CONFLICT, "%s is another home's key; move it aside",
                             present);
    }
    if (given)
        return g_canonicalize_filename(given, NULL);
    if (files_exist(home, DEFAULT_KEY_FILE))
        return path_join(home, DEFAULT_KEY_FILE);
    g_autofree char *retired = retired_key(manifest);
    if (retired)
        return g_steal_pointer(&retired);
    if (g_file_test(original, G_FILE_TEST_IS_REGULAR))
        return g_strdup(original);
    return fail_null(
        error, ERR_INVALID,
        "a backup does not hold its encryption key, and cannot be read without it. Copy %s from "
        "the machine that was backed up, or from where you keep it, and pass it with --key FILE",
        original);
}

/* Copies the key into the home if config.yaml expects it there. Otherwise uses it where it is. */
static bool settle_key(const Restoring *restoring, const Config *config, GError **error)
{
    if (path_is_within(config->key_file, restoring->home)) {
        g_autofree char *path =
            path_join(restoring->draft, config->key_file + strlen(restoring->home));
        g_autofree char *text = text_read_file(restoring->key_file, KIB(1), error);
        g_autofree char *parent = g_path_get_dirname(path);
        return text && files_make_dir(parent, error) &&
               files_write_bytes(path, text, strlen(text), 0600, error);
    }
    return g_str_equal(config->key_file, restoring->key_file) ||
           config_repoint(restoring->draft, NULL, "key_file", restoring->key_file, error);
}

static bool are_alike(const char *path, const char *other)
{
    g_autoptr(GBytes) first = files_read(path, MAX_ORG_FILE_BYTES, NULL);
    g_autoptr(GBytes) second = files_read(other, MAX_ORG_FILE_BYTES, NULL);
    return first && second && g_bytes_equal(first, second);
}

/* Either file may be the newer, so one that differs is kept for a person to compare. */
static bool settle_organization(const Restoring *restoring, const Config *config, const char *copy,
                                GError **error)
{
    const char *file = config->cloud.directory.file;
    if (!file || !g_file_test(copy, G_FILE_TEST_EXISTS) || are_alike(file, copy))
        return true;
    bool is_here = g_file_test(file, G_FILE_TEST_EXISTS);
    /* Keep the file's extension, which decides its format. */
    g_autofree char *base = g_path_get_basename(file);
    g_autofree char *name = g_strconcat("restored-", base, NULL);
    g_autofree char *path = path_join(restoring->draft, name);
    g_autofree char *final = path_join(restoring->home, name);
    json_put_text(restoring->answer, is_here ? "other_organization_file" : "organization_file",
                  final);
    return files_publish(copy, path, error) &&
           (is_here || config_repoint(restoring->draft, "directory", "file", name, error));
}

static void audit(const Restoring *restoring, Store *store, const char *action,
                  const char *resource)
{
    g_autofree char *principal = g_strconcat("owner:", g_get_user_name(), NULL);
    audit_append(store, &(AuditEntry){.principal = principal,
                                      .action = (char *)action,
                                      .resource = (char *)resource,
                                      .source = "command",
                                      .result = "success",
                                      .reason = (char *)restoring->reason});
}

/* Lists the live keys, or else the users and people, since any may have been revoked after the
   backup. Revokes them if asked. */
static void settle_principals(const Restoring *restoring, Store *store, bool keys)
{
    json_t *listed = json_array();
    g_autoptr(GPtrArray) all = principals_list(store, keys, PAGE_ALL);
    FOR_EACH (const Principal, principal, all) {
        if (principal->revoke_time || principal_has_expired(principal, now_ms()))
            continue;
        json_array_append_new(listed,
                              json_pack("{ss ss ss*}", keys ? "access_key" : "user_name",
                                        principal->name, "account_id", principal->account_id,
                                        "description", principal->description));
        if (!restoring->revoke_keys)
            continue;
        credentials_revoke(store, principal->id);
        audit(restoring, store, keys ? "stackfan:key:revoke" : "stackfan:user:revoke",
              principal->name);
    }
    json_object_set_new(restoring->answer, keys ? "keys" : "users", listed);
}

static bool settle_database(const Restoring *restoring, const char *source, GError **error)
{
    g_autofree char *path = path_join(restoring->draft, DATABASE_FILE);
    g_autoptr(Store) store = store_open(path, restoring->vault, error);
    if (!store || !store_check_pages(store, error) ||
        !key_record_adopt(store, restoring->vault, error))
        return false;
    store_begin_write(store);
    Abandoned abandoned = abandon_unfinished(store);
    audit(restoring, store, "stackfan:home:restore", source);
    settle_principals(restoring, store, true);
    settle_principals(restoring, store, false);
    /* Any login may have been ended since. */
    tokens_remove_all(store);
    json_object_set_new(restoring->answer, "keys_revoked", json_boolean(restoring->revoke_keys));
    json_put_int(restoring->answer, "stack_sets", statistics_sets(store));
    json_put_int(restoring->answer, "stopped_operations", abandoned.operations);
    json_put_int(restoring->answer, "inoperable_instances", abandoned.instances_in_doubt);
    return store_commit(store, error);
}

/* Moves config.yaml last, since no command treats the directory as a home until it is there. */
static bool move_in(const Restoring *restoring, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(restoring->draft, error);
    if (!names ||
        !(files_sync_file_system(restoring->draft) || fail_errno(error, "write", restoring->home)))
        return false;
    for (int last = 0; last <= 1; last++)
        FOR_EACH (const char, name, names) {
            g_autofree char *from = path_join(restoring->draft, name);
            g_autofree char *to = path_join(restoring->home, name);
            if (g_str_equal(name, CONFIG_FILE) == last && !files_publish(from, to, error))
                return false;
        }
    return true;
}

static bool note_missing_paths(const Restoring *restoring, GError **error)
{
    g_autoptr(Config) config = config_load(restoring->home, error);
    if (!config)
        return false;
    const char *const paths[] = {config->cloud.directory.file,
                                 config->cloud.huawei.keys_file,
                                 config->cloud.huawei.connection.ca_file,
                                 config->tofu.provider_mirror,
                                 config->server.tls_certificate,
                                 config->server.tls_key,
                                 config->uri_ca_file,
                                 config->cloud.aws.connection.ca_file};
    json_t *missing = json_array();
    g_autofree char *binary = g_find_program_in_path(config->tofu.binary);
    if (!binary)
        json_array_append_new(missing, json_string(config->tofu.binary));
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && !g_file_test(paths[i], G_FILE_TEST_EXISTS))
            json_array_append_new(missing, json_string(paths[i]));
    json_object_set_new(restoring->answer, "missing_paths", missing);
    json_put_text(restoring->answer, "key_file", config->key_file);
    return true;
}

/* Sets *key to the key's path. */
static Vault *open_key(const RestoreRequest *request, const json_t *manifest, char **key,
                       GError **error)
{
    *key = find_key(request->home, manifest, request->key_file, error);
    g_autoptr(Vault) vault = *key ? vault_open(*key, false, error) : NULL;
    if (!vault || backup_manifest_fits(manifest, vault))
        return g_steal_pointer(&vault);
    const char *original = json_text_or(manifest, "key_file", DEFAULT_KEY_FILE);
    const char *id = json_text_or(manifest, "key_fingerprint", "");
    g_autofree char *retired = key_files_retired_path(original, id);
    return fail_null(error, ERR_INVALID,
                     "%s is not the key of this backup, which needs the key %.*s; pass a copy of "
                     "the original home's %s "
                     "with --key FILE, or of %s if the key was rotated since",
                     *key, VAULT_ID_LENGTH, id, original, retired);
}

static WorkDir *begin_work(const char *home, GError **error)
{
    return files_make_dir(home, error) &&
                   (chmod(home, 0700) == 0 || fail_errno(error, "protect", home))
               ? work_dir_new(home, WORK_PREFIX, error)
               : NULL;
}

/* Makes the home from what has been unpacked into `work`. `source` is for the audit log. */
static json_t *settle(const RestoreRequest *request, const json_t *manifest, const char *work,
                      const char *key, Vault *vault, const char *source, GError **error)
{
    const char *home = request->home;
    g_autofree char *draft = g_canonicalize_filename(BACKUP_HOME_PREFIX, work);
    g_autofree char *organization = path_join(work, BACKUP_ORGANIZATION);
    g_autoptr(json_t) answer =
        json_pack("{sI}", "backup_time", (json_int_t)json_int(manifest, "time"));
    json_put_text(answer, "home", home);
    Restoring restoring = {home, draft, key, vault, answer, request->revoke_keys, request->reason};
    g_autoptr(Config) config = config_rehome(draft, json_text_or(manifest, "home", home), error)
                                   ? config_load_from(draft, home, error)
                                   : NULL;
    if (config && config->replica.socket)
        json_object_set_new(answer, "needs_replica", json_boolean(config->replica.holds_jobs));
    return config && settle_key(&restoring, config, error) &&
                   settle_organization(&restoring, config, organization, error) &&
                   settle_database(&restoring, source, error) && move_in(&restoring, error) &&
                   note_missing_paths(&restoring, error)
               ? g_steal_pointer(&answer)
               : NULL;
}

json_t *restore_from_file(const RestoreRequest *request, const char *file, GError **error)
{
    g_autoptr(json_t) manifest = backup_file_manifest(file, error);
    g_autofree char *key = NULL;
    g_autoptr(Vault) vault = manifest && check_vacant(request->home, error)
                                 ? open_key(request, manifest, &key, error)
                                 : NULL;
    g_autoptr(WorkDir) work = vault ? begin_work(request->home, error) : NULL;
    g_autofree char *name = g_filename_display_basename(file);
    return work && backup_file_unpack(file, vault, work->path, error)
               ? settle(request, manifest, work->path, key, vault, name, error)
               : NULL;
}

static json_t *read_copys_manifest(const char *database, GError **error)
{
    g_autoptr(Store) store = store_open_as_it_is(database, NULL, error);
    g_autoptr(json_t) manifest = store ? home_files_manifest(store) : NULL;
    if (!store || !store_check(store, error))
        return NULL;
    return manifest ? g_steal_pointer(&manifest)
                    : fail_null(error, ERR_INVALID,
                                "the copy holds only a database, since the original config.yaml "
                                "had no 'replica'. Put it "
                                "beside a config.yaml and the key with 'litestream restore', back "
                                "that directory up, and restore the backup");
}

static bool unpack_copy(const char *database, Vault *vault, const char *directory, json_t *left_out,
                        GError **error)
{
    g_autoptr(Store) store = store_open_as_it_is(database, vault, error);
    return store && key_record_adopt(store, vault, error) &&
           carried_files_unpack(store, directory, left_out, error);
}

json_t *restore_from_replica(const RestoreRequest *request, const char *url, GError **error)
{
    if (!g_regex_match_simple("^[a-z][a-z0-9]*://", url, G_REGEX_RAW, 0))
        return fail_null(
            error, ERR_INVALID,
            "--replica takes the URL that Litestream copies to, such as s3://bucket/path");
    /* A download can take long, so a key that cannot be read is refused first. */
    g_autoptr(Vault) given = request->key_file ? vault_open(request->key_file, false, error) : NULL;
    g_autoptr(WorkDir) work = (given || !request->key_file) && check_vacant(request->home, error)
                                  ? begin_work(request->home, error)
                                  : NULL;
    if (!work)
        return NULL;
    g_autofree char *database = path_join(work->path, BACKUP_HOME_PREFIX DATABASE_FILE);
    g_autofree char *draft = g_path_get_dirname(database);
    g_autoptr(json_t) manifest =
        files_make_dir(draft, error) && litestream_restore(url, work, database, error) &&
                (chmod(database, 0600) == 0 || fail_errno(error, "protect", database))
            ? read_copys_manifest(database, error)
            : NULL;
    g_autofree char *key = NULL;
    g_autoptr(Vault) vault = manifest ? open_key(request, manifest, &key, error) : NULL;
    g_autofree char *shown = litestream_shown_url(url);
    json_t *answer =
        vault && unpack_copy(database, vault, work->path, json_field(manifest, "left_out"), error)
            ? settle(request, manifest, work->path, key, vault, shown, error)
            : NULL;
    if (!answer)
        return NULL;
    json_object_set_new(answer, "knows_every_job", json_boolean(json_flag(manifest, "holds_jobs")));
    json_object_set(answer, "left_out", json_field(manifest, "left_out"));
    return answer;
}
