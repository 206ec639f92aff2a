/* The configuration and the database. */
#include "expect.h"
#include "home/config/config.h"
#include "store/sets.h"
#include "store/sqlite/sql.h"
#include "support/files.h"

static Config *load(const char *home, const char *text, GError **error)
{
    cr_assert(files_write(home, CONFIG_FILE, text, NULL));
    return config_load(home, error);
}

Test(config, the_environment_wins_and_paths_start_at_the_home)
{
    g_autoptr(TempDir) home = temp_dir_new("/tmp", "stackfan-test", NULL);
    const char *text = "directory: {file: ../org.yaml}\nworkers: 3\ntofu: {binary: terraform, "
                       "provider_mirror: /m, timeout: 15m}";
    g_unsetenv("STACKFAN_TOFU");
    g_unsetenv("STACKFAN_PROVIDER_MIRROR");
    g_unsetenv("STACKFAN_WORKERS");
    g_autoptr(Config) plain = load(home, text, NULL);
    expect_text(plain->cloud.directory.file, "/tmp/org.yaml");
    expect_text(plain->tofu.binary, "terraform");
    cr_expect(plain->workers == 3 && plain->tofu.timeout == 900);
    g_setenv("STACKFAN_TOFU", "/bin/x", TRUE);
    g_setenv("STACKFAN_PROVIDER_MIRROR", "/n", TRUE);
    g_setenv("STACKFAN_WORKERS", "5", TRUE);
    g_autoptr(Config) forced = load(home, text, NULL);
    expect_text(forced->tofu.binary, "/bin/x");
    expect_text(forced->tofu.provider_mirror, "/n");
    cr_expect_eq(forced->workers, 5);
}

Test(config, errors_name_the_key_and_its_line)
{
    static const char *const rows[][2] = {
        {"workers: 2", "the organization file is not named"},
        {"directory: {file: o}\ntofu: {mirror: x}", ":2: unknown key 'mirror' in 'tofu'"},
        {"directory: {file: o}\nworkers: 0", ":2: 'workers' must be a whole number from 1 to 1024"},
        {"directory: {file: o}\ntofu: {timeout: 1y}", ":2: timeout: '1y' is not a duration"},
        {"directory: {file: o}\ntofu: {pass_env: [A=b]}", ":2: 'pass_env' lists names"},
        {"directory: o", ":1: 'directory' must be a map"},
    };
    g_autoptr(TempDir) home = temp_dir_new("/tmp", "stackfan-test", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        cr_expect_null(load(home, rows[i][0], &error));
        expect_error(&error, rows[i][1]);
    }
}

Test(store, a_newer_database_is_refused_untouched)
{
    g_autoptr(TempDir) home = temp_dir_new("/tmp", "stackfan-test", NULL);
    g_autofree char *path = path_join(home, "db");
    g_autofree char *key = path_join(home, "key");
    g_autoptr(Vault) vault = vault_open(key, true, NULL);
    Store *store = store_open(path, vault, NULL);
    sql_run(store, "PRAGMA user_version = 999", ARGS(NO_ARGS));
    store_close(store);
    g_autoptr(GBytes) before = files_read(path, G_MAXINT, NULL);
    GError *error = NULL;
    cr_expect_null(store_open(path, vault, &error));
    expect_error(&error, "has format 999, from a newer Stackfan");
    g_autoptr(GBytes) after = files_read(path, G_MAXINT, NULL);
    cr_expect(g_bytes_equal(before, after));
}

Test(store, it_is_durable_and_one_failure_undoes_the_transaction)
{
    g_autoptr(TempDir) home = temp_dir_new("/tmp", "stackfan-test", NULL);
    g_autofree char *path = path_join(home, "db");
    g_autofree char *key = path_join(home, "key");
    g_autoptr(Vault) vault = vault_open(key, true, NULL);
    g_autoptr(Store) store = store_open(path, vault, NULL);
    g_autofree char *journal = sql_text(store, "PRAGMA journal_mode", ARGS(NO_ARGS));
    expect_text(journal, "wal");
    cr_expect_eq(sql_int(store, "PRAGMA synchronous", ARGS(NO_ARGS)), 2);
    cr_expect_eq(sql_int(store, "PRAGMA foreign_keys", ARGS(NO_ARGS)), 1);

    g_autoptr(json_t) empty = json_object();
    StackSet set = {.uuid = "u",
                    .owner_id = "o",
                    .name = "n",
                    .agencies = empty,
                    .executor = "tofu",
                    .preferences = empty,
                    .policy = empty};
    store_begin_write(store);
    sets_insert(store, &set);
    cr_expect_neq(set.id, 0);
    sets_insert(store, &set);
    GError *error = NULL;
    cr_expect_not(store_commit(store, &error));
    expect_error(&error, "UNIQUE");
    g_autoptr(Store) fresh = store_open(path, vault, NULL);
    cr_expect_null(sets_find(fresh, "o", "n"));
}
