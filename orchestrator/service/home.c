#include "service/home.h"

#include "accounts/org_file.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/text.h"
#include "workers/tofu/executor.h"

#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#define DATABASE_FILE "stackfan.db"
#define HASH_KEY_FILE "hash.key"

/* Kept outside the database, so that a hash of inputs is no way to guess a secret. Losing it only
   makes every instance look changed. */
static char *load_hash_key(const char *home, GError **error)
{
    g_autofree char *path = path_join(home, HASH_KEY_FILE);
    if (files_exist(home, HASH_KEY_FILE))
        return text_read_file(path, KIB(1), error);
    guchar random[32];
    if (getrandom(random, sizeof random, 0) != sizeof random) {
        fail_errno(error, "generate", path);
        return NULL;
    }
    g_autofree char *key = g_base64_encode(random, sizeof random);
    return files_write_durably(home, HASH_KEY_FILE, key, error) ? g_steal_pointer(&key) : NULL;
}

Home *home_open(const char *path, bool with_engine, GError **error)
{
    Config *config = config_load(path, error);
    if (!config)
        return NULL;
    g_autoptr(Home) home = g_new0(Home, 1);
    home->database = path_join(path, DATABASE_FILE);
    home->config = config;
    home->directory = directory_new_file(config->org_file, config->management_id);
    home->executors = list_new(executor_free);
    g_ptr_array_add(home->executors, tofu_executor_new(path, &config->tofu, config->workers));
    g_ptr_array_add(home->executors, noop_executor_new());
    home->claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_mutex_init(&home->lock);
    g_cond_init(&home->released);
    if (!with_engine)
        return g_steal_pointer(&home);
    home->engine = engine_start(home->database, home->executors, error);
    home->hash_key = home->engine ? load_hash_key(path, error) : NULL;
    return home->hash_key ? g_steal_pointer(&home) : NULL;
}

void home_close(Home *home)
{
    g_clear_pointer(&home->engine, engine_free);
    g_ptr_array_unref(home->executors);
    directory_free(home->directory);
    config_free(home->config);
    g_hash_table_unref(home->claimed);
    g_cond_clear(&home->released);
    g_mutex_clear(&home->lock);
    g_free(home->hash_key);
    g_free(home->database);
    g_free(home);
}

void home_claim(Home *home, const char *key)
{
    HOLD(&home->lock);
    while (g_hash_table_contains(home->claimed, key))
        g_cond_wait(&home->released, &home->lock);
    g_hash_table_add(home->claimed, g_strdup(key));
}

void home_release(Home *home, const char *key)
{
    HOLD(&home->lock);
    g_hash_table_remove(home->claimed, key);
    g_cond_broadcast(&home->released);
}

static bool already_names(const char *home, const char *org_file, const char *management_id)
{
    g_autoptr(Config) config = config_load(home, NULL);
    return config && g_str_equal(config->org_file, org_file) &&
           g_strcmp0(config->management_id, management_id) == 0;
}

static bool set_config_aside(const char *home, bool consent, GError **error)
{
    g_autofree char *path = path_join(home, CONFIG_FILE);
    g_autofree char *backup = g_strconcat(path, ".bak", NULL);
    if (!consent)
        return fail(error, ERR_CONSENT,
                    "%s already exists, with other settings; edit it, or pass --yes to replace it",
                    path);
    return rename(path, backup) == 0 || fail_errno(error, "create", backup);
}

Org *home_init(const char *path, const char *org_file, const char *management_id, bool consent,
               GError **error)
{
    g_autoptr(Org) org = org_file_read(org_file, management_id, error);
    if (!org)
        return NULL;
    g_autofree char *org_path = g_canonicalize_filename(org_file, NULL);
    if (!g_file_test(org_path, G_FILE_TEST_IS_REGULAR))
        return fail_null(error, ERR_INVALID,
                         "%s is not a regular file, and every command reads it again; "
                         "save it to a file",
                         org_file);
    bool keep = already_names(path, org_path, management_id);
    if (!keep && files_exist(path, CONFIG_FILE) && !set_config_aside(path, consent, error))
        return NULL;
    g_autofree char *text = config_initial_text(org_path, management_id);
    bool written = files_make_dir(path, error) &&
                   (chmod(path, 0700) == 0 || fail_errno(error, "protect", path)) &&
                   (keep || files_write_durably(path, CONFIG_FILE, text, error));
    return written ? g_steal_pointer(&org) : NULL;
}
