#include "service/home.h"

#include "accounts/org_file.h"
#include "store/credentials.h"
#include "support/files.h"
#include "support/list.h"
#include "workers/tofu/executor.h"

#include <stdio.h>
#include <sys/stat.h>

#define DATABASE_FILE "stackfan.db"

/* Five wrong passwords, and then one a minute. */
enum {
    LOGIN_ATTEMPTS = 5,
    LOGIN_REFILL_SECONDS = 60
};

static Vault *open_vault(const Home *home, GError **error)
{
    const char *path = home->config->key_file;
    bool missing = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (missing && g_file_test(home->database, G_FILE_TEST_EXISTS))
        return fail_null(error, ERR_INTERNAL,
                         "the key %s is missing, and the database cannot be read without it; "
                         "restore it, or correct key_file in config.yaml",
                         path);
    return vault_open(path, missing, error);
}

Store *home_open_store(const Home *home, GError **error)
{
    return store_open(home->database, home->vault, error);
}

/* Templates may come from others once there is a server, or anyone who could have used one. */
static bool choose_sandbox(const Home *home, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (store && !home->config->sandbox_chosen)
        home->config->tofu.sandbox.enabled = home->mode == HOME_SERVER || credentials_exist(store);
    return store && store_check(store, error);
}

Home *home_open(const char *path, HomeMode mode, GError **error)
{
    Config *config = config_load(path, error);
    if (!config)
        return NULL;
    g_autoptr(Home) home = g_new0(Home, 1);
    home->database = path_join(path, DATABASE_FILE);
    home->mode = mode;
    home->config = config;
    home->login_brake = rate_limiter_new(1.0 / LOGIN_REFILL_SECONDS, LOGIN_ATTEMPTS);
    home->directory = directory_new_file(config->org_file, config->management_id);
    home->executors = list_new(executor_free);
    g_ptr_array_add(home->executors, tofu_executor_new(path, &config->tofu, config->workers));
    g_ptr_array_add(home->executors, noop_executor_new());
    home->claims = claims_new();
    home->vault = open_vault(home, error);
    if (!home->vault)
        return NULL;
    if (mode == HOME_READING)
        return g_steal_pointer(&home);
    home->engine = choose_sandbox(home, error)
                       ? engine_start(home->database, home->vault, home->executors, error)
                       : NULL;
    return home->engine ? g_steal_pointer(&home) : NULL;
}

void home_close(Home *home)
{
    g_clear_pointer(&home->engine, engine_free);
    g_ptr_array_unref(home->executors);
    directory_free(home->directory);
    config_free(home->config);
    claims_free(home->claims);
    g_clear_pointer(&home->vault, vault_free);
    rate_limiter_free(home->login_brake);
    g_free(home->database);
    g_free(home);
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
