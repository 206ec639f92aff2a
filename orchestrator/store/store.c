#include "store/sqlite/sql.h"

#include "store/sqlite/format.h"
#include "store/sqlite/recent.h"
#include "support/lock.h"

#include <pthread.h>

enum {
    BUSY_TIMEOUT_MILLISECONDS = 30000,
    RESTART_WAIT_MILLISECONDS = 250,
    CHECKPOINT_PAGES = 1000,
    LONG_LOG_PAGES = 16000,
    MAX_IDLE_CONNECTIONS = 16,
    MAX_PAGES_IN_A_COMMIT = 50
};

/* Only the process that holds a home writes to it. Its writers queue here, rather than poll in
   SQLite's busy handler. They take turns in order, so one that commits often cannot starve the
   rest. */
static struct {
    GMutex lock;
    GCond moved;
    guint64 next_ticket;
    guint64 serving;
} writers;

void store_take_turn(Store *store)
{
    LOCK_BLOCK(&writers.lock);
    store->writing = true;
    for (guint64 ticket = writers.next_ticket++; ticket != writers.serving;)
        g_cond_wait(&writers.moved, &writers.lock);
}

void store_end_turn(Store *store)
{
    if (!store->writing)
        return;
    store->writing = false;
    LOCK_BLOCK(&writers.lock);
    writers.serving++;
    g_cond_broadcast(&writers.moved);
}

bool store_has_waiting_writer(void)
{
    LOCK_BLOCK(&writers.lock);
    return writers.next_ticket > writers.serving + 1;
}

bool store_checkpoint(Store *store, int mode)
{
    sqlite3_busy_timeout(store->db, RESTART_WAIT_MILLISECONDS);
    bool done = sqlite3_wal_checkpoint_v2(store->db, "main", mode, NULL, NULL) == SQLITE_OK;
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MILLISECONDS);
    return done;
}

/* Readers that always overlap keep SQLite's own checkpoints from ever restarting the log. So a long
   log waits for them, but briefly: a backup or a request's checks can read for minutes. */
static int checkpoint(void *data, sqlite3 *db G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                      int pages)
{
    Store *store = data;
    if (pages < CHECKPOINT_PAGES)
        return SQLITE_OK;
    bool insist = pages >= LONG_LOG_PAGES && g_get_monotonic_time() >= store->next_restart;
    /* The commit is on disk, and a passive checkpoint keeps no writer out. */
    if (!insist)
        store_end_turn(store);
    if (!store_checkpoint(store, insist ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE))
        store->next_restart =
            g_get_monotonic_time() + (gint64)10 * RESTART_WAIT_MILLISECONDS * 1000;
    return SQLITE_OK;
}

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

/* SQLite's memory statistics put one lock around every allocation of every connection. */
static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

Store *store_open_as_it_is(const char *path, const Vault *vault, GError **error)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_sqlite);
    g_autoptr(Store) store = g_new0(Store, 1);
    store->vault = vault;
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    store->recent = recent_new();
    if (sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return fail_null(error, ERR_INTERNAL, "cannot open the database %s: %s", path,
                         sqlite3_errmsg(store->db));
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MILLISECONDS);
    sqlite3_wal_hook(store->db, checkpoint, store);
    recent_watch(store->recent, store->db);
    if (!format_check_known(store, error))
        return NULL;
    sql_script(store, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = "
                      "MEMORY; PRAGMA journal_size_limit = 67108864");
    if (vault && store_format(store) > 0)
        g_free(sql_sealed_text(store, "SELECT sealed FROM key_check", ARGS(NO_ARGS)));
    return store_check(store, error) ? g_steal_pointer(&store) : NULL;
}

static bool return_to_pool(Store *store)
{
    StorePool *pool = g_steal_pointer(&store->pool);
    if (!pool || store->failure || store->tolerates_damage)
        return false;
    sqlite3_db_release_memory(store->db);
    LOCK_BLOCK(&pool->lock);
    if (pool->idle.length >= MAX_IDLE_CONNECTIONS)
        return false;
    g_queue_push_head(&pool->idle, store);
    return true;
}

void store_close(Store *store)
{
    store_end(store);
    if (return_to_pool(store))
        return;
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    recent_free(store->recent);
    g_clear_error(&store->failure);
    g_free(store->damage);
    g_free(store);
}

const Vault *store_vault(const Store *store)
{
    return store->vault;
}

void store_widen_cache(Store *store)
{
    sql_script(store, "PRAGMA cache_size = -8000");
}

void store_begin_read(Store *store)
{
    /* A write transaction is one snapshot already. */
    if (store->writing)
        return;
    store_end(store);
    sql_run(store, "BEGIN", ARGS(NO_ARGS));
}

void store_begin_write(Store *store)
{
    store_end(store);
    store_take_turn(store);
    store->pages_written = 0;
    sql_run(store, "BEGIN IMMEDIATE", ARGS(NO_ARGS));
}

bool store_commit(Store *store, GError **error)
{
    sql_run(store, "COMMIT", ARGS(NO_ARGS));
    store_end(store);
    return store_check(store, error);
}

bool store_end_page(Store *store)
{
    return ++store->pages_written >= MAX_PAGES_IN_A_COMMIT || store_has_waiting_writer();
}

void store_give_way(Store *store)
{
    store_commit(store, NULL);
    store_begin_write(store);
}

void store_end(Store *store)
{
    recent_clear(store->recent);
    if (store->db && !sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    store_end_turn(store);
}

void store_forget_failure(Store *store)
{
    /* SQLite may have rolled back. */
    recent_clear(store->recent);
    g_clear_error(&store->failure);
}

bool store_check(const Store *store, GError **error)
{
    if (store->failure)
        g_propagate_error(error, g_error_copy(store->failure));
    return !store->failure;
}
