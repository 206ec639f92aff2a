#include "home/home.h"

#include "engine/engine.h"
#include "home/keys/key_files.h"
#include "home/keys/key_record.h"
#include "home/notifier.h"
#include "home/replica/carried_files.h"
#include "home/replica/replica.h"
#include "store/credentials.h"
#include "support/files.h"
#include "support/list.h"
#include "workers/executors/registry.h"
#include "workers/executors/tofu/executor.h"

/* Allow five wrong passwords, and then one a minute. */
enum {
    LOGIN_ATTEMPTS = 5,
    LOGIN_REFILL_SECONDS = 60
};

Store *home_open_store(const Home *home, GError **error)
{
    return store_pool_take(home->stores, error);
}

/* Defaults the sandbox to on for a server or a home with credentials: others may send templates. */
static bool choose_sandbox(const Home *home, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (store && !home->config->sandbox_chosen)
        home->config->tofu.sandbox.enabled = home->mode == HOME_SERVER || credentials_exist(store);
    return store && store_check(store, error);
}

static Org *last_reading(void *home, Store *store, bool *is_fresh)
{
    return org_cache_last(((Home *)home)->org_cache, store, is_fresh);
}

static bool read_directory(void *data, int cancel_fd, GError **error)
{
    const Home *home = data;
    g_autoptr(Store) store = home_open_store(home, error);
    g_autoptr(Org) org =
        store ? org_cache_get(home->org_cache, store, ORG_FRESH, cancel_fd, error) : NULL;
    return org != NULL;
}

static EngineSettings engine_settings(Home *home)
{
    const Config *config = home->config;
    return (EngineSettings){home->vault,
                            home->executors,
                            config->webhooks,
                            config->health_commands,
                            &config->disk,
                            home->mode == HOME_SERVER,
                            home,
                            last_reading,
                            read_directory,
                            home->check_rights};
}

/* Does nothing until there is a database. */
static bool guard_log(Home *home, GError **error)
{
    if (home->log_guard || !home->config->replica.socket || !files_exist(home->path, DATABASE_FILE))
        return true;
    home->log_guard = log_guard_new(home->database, home->config->replica.socket, error);
    return home->log_guard != NULL;
}

static bool start_replica(Home *home, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (!store)
        return false;
    if (home->config->replica.socket)
        home->replica = replica_start(g_steal_pointer(&store), home->log_guard, home->path,
                                      home->config, home->executors);
    else
        carried_files_end_hold(store, NULL); /* a full disk must not keep the home from opening */
    return true;
}

static bool start_threads(Home *home, GError **error)
{
    const Config *config = home->config;
    if (!start_replica(home, error))
        return false;
    home->engine = engine_start(home->database, home->engine_settings, error);
    if (!home->engine || config->webhooks->len == 0)
        return home->engine != NULL;
    Store *store = home_open_store(home, error);
    home->notifier = store ? notifier_start(store, config->webhooks) : NULL;
    return store != NULL;
}

static void create_executors(Home *home, const char *path)
{
    const Config *config = home->config;
    ExecutorSetup setup = {
        path,        &config->tofu,   config->workers,    home->vault,
        home->cloud, home->executors, config->memory_mib, home->mode == HOME_SERVER};
    for (const ExecutorType *const *type = EXECUTOR_TYPES; *type; type++) {
        const void *settings = g_hash_table_lookup(config->executor_settings, (*type)->name);
        g_ptr_array_add(home->executors, (*type)->create(&setup, settings));
    }
}

Home *home_open(const char *path, HomeMode mode, RightsCheck check_rights, GError **error)
{
    Config *config = config_load(path, error);
    if (!config)
        return NULL;
    g_autoptr(Home) home = g_new0(Home, 1);
    home->check_rights = check_rights;
    home->path = g_strdup(path);
    home->database = path_join(path, DATABASE_FILE);
    home->salvage = path_join(path, SALVAGE_DIR);
    home->mode = mode;
    home->config = config;
    home->login_limiter = rate_limiter_new(1.0 / LOGIN_REFILL_SECONDS, LOGIN_ATTEMPTS);
    home->cloud = cloud_new(&config->cloud);
    home->org_cache = org_cache_new(home->cloud);
    home->set_cache = set_cache_new();
    home->executors = list_new(executor_free);
    home->locks = named_locks_new();
    home->vault = key_files_open(path, config->key_file, error);
    if (!home->vault || !key_files_settle(path, &config->key_file, home->vault, error))
        return NULL;
    create_executors(home, path);
    EngineSettings settings = engine_settings(home);
    home->engine_settings = g_memdup2(&settings, sizeof settings);
    home->stores = store_pool_new(home->database, home->vault);
    /* Any migration happens here, before there are threads to race for it. */
    g_autoptr(Store) store = guard_log(home, error) ? home_open_store(home, error) : NULL;
    if (!store || !guard_log(home, error) || !key_record_adopt(store, home->vault, error))
        return NULL;
    if (mode == HOME_READING)
        return g_steal_pointer(&home);
    return choose_sandbox(home, error) && start_threads(home, error) ? g_steal_pointer(&home)
                                                                     : NULL;
}

void home_close(Home *home)
{
    g_clear_pointer(&home->engine, engine_free);
    g_clear_pointer(&home->replica, replica_stop);
    g_clear_pointer(&home->notifier, notifier_stop);
    cloud_stop(home->cloud);
    g_ptr_array_unref(home->executors);
    set_cache_free(home->set_cache);
    org_cache_free(home->org_cache);
    cloud_free(home->cloud);
    config_free(home->config);
    named_locks_free(home->locks);
    g_clear_pointer(&home->stores, store_pool_free);
    g_clear_pointer(&home->log_guard, log_guard_free);
    g_clear_pointer(&home->vault, vault_free);
    rate_limiter_free(home->login_limiter);
    g_free(home->engine_settings);
    g_free(home->path);
    g_free(home->database);
    g_free(home->salvage);
    g_free(home);
}
