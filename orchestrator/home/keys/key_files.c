#include "home/keys/key_files.h"

#include "home/config/writing.h"
#include "store/store.h"
#include "support/bounds.h"
#include "support/home_files.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"
#include "support/yaml_doc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define PROPOSAL_LINK "next.key"
#define STAGED_SUFFIX ".new"
#define RETIRED_SUFFIX ".old"

enum {
    LOCK_POLL_MICROSECONDS = 20000
};

/* Links are followed, or a rotation would put the key itself in a link's place. */
static char *real_path_with(const char *path, const char *suffix)
{
    g_autofree char *real = realpath(path, NULL);
    return g_strconcat(real ? real : path, suffix, NULL);
}

void key_files_add_paths(GPtrArray *paths, const char *home, const char *key_file)
{
    strings_add(paths, key_file);
    g_ptr_array_add(paths, real_path_with(key_file, STAGED_SUFFIX));
    g_ptr_array_add(paths, real_path_with(key_file, RETIRED_SUFFIX));
    g_ptr_array_add(paths, path_join(home, PROPOSAL_LINK));
}

char *key_files_retired_path(const char *key_file, const char *key_id)
{
    g_autofree char *rest = g_strdup_printf(RETIRED_SUFFIX "/%.*s.key", VAULT_ID_LENGTH, key_id);
    return real_path_with(key_file, rest);
}

Fd key_files_lock(const char *home, bool to_change, int cancel_fd, GError **error)
{
    g_auto(Fd) fd = open(home, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (fd >= 0 && flock(fd, (to_change ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            fail_errno(error, "lock", home);
            return -1;
        }
        if (process_cancelled(cancel_fd)) {
            error_set(error, ERR_INVALID, "interrupted while a backup ran; nothing was changed");
            return -1;
        }
        g_usleep(LOCK_POLL_MICROSECONDS);
    }
    if (fd < 0)
        fail_errno(error, "lock", home);
    return g_steal_fd(&fd);
}

static char *proposed_file(const char *home)
{
    g_autofree char *link = path_join(home, PROPOSAL_LINK);
    return g_file_read_link(link, NULL);
}

/* Returns NULL unless `file`, which may be NULL, holds the database's key. */
static Vault *open_if_it_fits(const char *home, const char *file)
{
    g_autofree char *database = path_join(home, DATABASE_FILE);
    g_autoptr(Vault) vault = file ? vault_open(file, false, NULL) : NULL;
    g_autoptr(Store) store = vault ? store_open_as_it_is(database, vault, NULL) : NULL;
    return store ? g_steal_pointer(&vault) : NULL;
}

Vault *key_files_open(const char *home, const char *key_file, GError **error)
{
    g_autofree char *staged = real_path_with(key_file, STAGED_SUFFIX);
    g_autofree char *proposed = proposed_file(home);
    Vault *vault = open_if_it_fits(home, staged);
    vault = vault ? vault : open_if_it_fits(home, proposed);
    if (vault)
        return vault;
    bool missing = !g_file_test(key_file, G_FILE_TEST_EXISTS);
    if (missing && files_exist(home, DATABASE_FILE))
        return fail_null(error, ERR_INTERNAL,
                         "the key %s is missing, and the database cannot be read without it; "
                         "restore it, or correct key_file in config.yaml",
                         key_file);
    return vault_open(key_file, missing, error);
}

/* `file` may be NULL. */
static bool holds(const char *file, const Vault *vault)
{
    g_autoptr(Vault) other = file ? vault_open(file, false, NULL) : NULL;
    g_autofree char *found = other ? vault_fingerprint(other) : NULL;
    g_autofree char *wanted = vault_fingerprint(vault);
    return g_strcmp0(found, wanted) == 0;
}

static bool add_key_setting(const char *directory, const char *text, const char *file,
                            GError **error)
{
    g_autofree char *quoted = json_quote(file);
    /* The whole document may be one map in braces, as JSON is. */
    g_autofree char *opening = text_capture("\\A((?:\\s|#.*\\n|---)*\\{)", 0, text);
    g_autofree char *changed =
        opening ? g_strdup_printf("%s\"key_file\": %s, %s", opening, quoted, text + strlen(opening))
                : g_strdup_printf("%s%skey_file: %s\n", text,
                                  g_str_has_suffix(text, "\n") ? "" : "\n", quoted);
    return files_write(directory, CONFIG_FILE, changed, error);
}

/* Returns a directory with a config.yaml that names `file` as the key, and is known to load. */
static TempDir *draft_config(const char *home, const char *file, GError **error)
{
    g_autofree char *path = path_join(home, CONFIG_FILE);
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, error);
    g_autoptr(YamlDoc) doc = text ? yaml_doc_parse(text, path, error) : NULL;
    g_autofree char *cache = path_join(home, "cache");
    g_autoptr(TempDir) draft =
        doc && files_make_dir(cache, error) ? temp_dir_new(cache, "config", error) : NULL;
    if (!draft)
        return NULL;
    bool written = yaml_get(yaml_doc_root(doc), "key_file")
                       ? files_write(draft, CONFIG_FILE, text, NULL) &&
                             config_repoint(draft, NULL, "key_file", file, NULL)
                       : add_key_setting(draft, text, file, NULL);
    g_autoptr(Config) config = written ? config_load_from(draft, home, NULL) : NULL;
    if (!config || !g_str_equal(config->key_file, file))
        return fail_null(error, ERR_INVALID,
                         "cannot rewrite %s to name the new key; check that the disk has room, and "
                         "that the file has 'key_file: PATH' on a line of its own",
                         path);
    return g_steal_pointer(&draft);
}

static bool point_config_at(const char *home, const char *file, GError **error)
{
    g_autoptr(TempDir) draft = draft_config(home, file, error);
    g_autofree char *from = draft ? path_join(draft, CONFIG_FILE) : NULL;
    g_autofree char *to = path_join(home, CONFIG_FILE);
    return from && files_publish(from, to, error);
}

bool key_files_settle(const char *home, char **key_file, const Vault *vault, GError **error)
{
    g_autofree char *staged = real_path_with(*key_file, STAGED_SUFFIX);
    g_autofree char *proposed = proposed_file(home);
    if (holds(staged, vault)) {
        g_autofree char *real = real_path_with(*key_file, "");
        return files_publish(staged, real, error);
    }
    if (!holds(proposed, vault))
        return true;
    if (!g_str_equal(proposed, *key_file) && !point_config_at(home, proposed, error))
        return false;
    string_replace(key_file, proposed);
    return key_files_propose(home, NULL, error);
}

bool key_files_propose(const char *home, const char *file, GError **error)
{
    g_autofree char *link = path_join(home, PROPOSAL_LINK);
    if (g_file_test(link, G_FILE_TEST_IS_SYMLINK) && unlink(link) != 0)
        return fail_errno(error, "remove", link);
    return !file || (symlink(file, link) == 0 && files_sync(home)) ||
           fail_errno(error, "create", link);
}

char *key_files_exposing_path(const char *home, const SandboxSettings *sandbox, const char *file)
{
    g_autofree char *real = real_path_with(file, "");
    g_autofree char *real_home = real_path_with(home, "");
    g_autoptr(GPtrArray) shown = strings_copy(sandbox->readable);
    g_ptr_array_extend_and_steal(shown, strings_copy(sandbox->writable));
    strings_add(shown, "/usr");
    FOR_EACH (const char, path, shown) {
        g_autofree char *directory = real_path_with(path, "");
        if (path_is_within(real, directory) && !path_is_within(real, real_home))
            return g_strdup(path);
    }
    return NULL;
}

/* A running job's sandbox hides only the files that were there when it started. */
static bool check_unseen(const char *home, const SandboxSettings *sandbox, const char *file,
                         GError **error)
{
    g_autofree char *path = key_files_exposing_path(home, sandbox, file);
    return !path || fail(error, ERR_INVALID,
                         "jobs can read %s, so they would see a new key at %s; put one elsewhere, "
                         "and pass it with --key FILE",
                         path, file);
}

static bool keep_retired(const char *key_file, const char *retired, GError **error)
{
    g_autofree char *text = text_read_file(key_file, KIB(1), error);
    g_autofree char *directory = g_path_get_dirname(retired);
    g_autofree char *name = g_path_get_basename(retired);
    return text && files_make_dir(directory, error) &&
           files_write_durably(directory, name, text, error) &&
           (files_sync(directory) || fail_errno(error, "write", retired));
}

static Vault *stage_own(const char *key_file, const char *retired, GError **error)
{
    g_autofree char *staged = real_path_with(key_file, STAGED_SUFFIX);
    g_autofree char *directory = g_path_get_dirname(staged);
    if (access(directory, W_OK) != 0)
        return fail_null(error, ERR_INVALID,
                         "cannot write a new key in %s: %s. Make one there with 'openssl rand "
                         "-base64 32', and pass it with --key FILE",
                         directory, g_strerror(errno));
    /* One that is left is used again, since a commit that seemed to fail may have reached the disk.
     */
    g_autoptr(Vault) next = vault_open(staged, false, NULL);
    if (!next)
        next = vault_open(staged, true, error);
    return next && keep_retired(key_file, retired, error) &&
                   ((files_sync(staged) && files_sync(directory)) ||
                    fail_errno(error, "write", staged))
               ? g_steal_pointer(&next)
               : NULL;
}

Vault *key_files_stage(const char *home, const Config *config, const Vault *present,
                       char **retired_path, GError **error)
{
    if (!holds(config->key_file, present))
        return fail_null(error, ERR_CONFLICT,
                         "%s is not the key that this home is using; put that key back, or correct "
                         "key_file in config.yaml",
                         config->key_file);
    g_autofree char *proposed = proposed_file(home);
    if (!check_unseen(home, &config->tofu.sandbox, text_or(proposed, config->key_file), error))
        return NULL;
    g_autofree char *real = proposed ? real_path_with(proposed, "") : NULL;
    g_autofree char *real_home = real_path_with(home, "");
    if (real && path_is_within(real, real_home))
        return fail_null(error, ERR_INVALID,
                         "%s is in the home, so a backup or the continuous copy may hold it under "
                         "the old key; make another, outside the home",
                         proposed);
    g_autofree char *id = vault_key_id(present);
    *retired_path =
        proposed ? g_strdup(config->key_file) : key_files_retired_path(config->key_file, id);
    if (!proposed)
        return stage_own(config->key_file, *retired_path, error);
    g_autoptr(TempDir) trial = draft_config(home, proposed, error);
    g_autoptr(Vault) next = trial ? vault_open(proposed, false, error) : NULL;
    /* The owner may have written it a moment ago. A read-only file system has nothing to flush. */
    if (next)
        files_sync_file_system(proposed);
    return g_steal_pointer(&next);
}
