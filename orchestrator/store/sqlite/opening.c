/* Opens connections that are ready for use, and lends them from a pool. */
#include "store/sqlite/migration.h"
#include "store/sqlite/sql.h"
#include "support/files.h"

#include <fcntl.h>

Store *store_open(const char *path, const Vault *vault, GError **error)
{
    /* It holds secrets, and SQLite would create it readable by all. Closing a descriptor of a
       database that is in use would drop SQLite's locks, hence O_EXCL. */
    Fd created = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    fd_close(&created);
    g_autoptr(Store) store = store_open_as_it_is(path, vault, error);
    return store && migration_run(store, error) ? g_steal_pointer(&store) : NULL;
}

StorePool *store_pool_new(const char *path, const Vault *vault)
{
    StorePool *pool = g_new(StorePool, 1);
    *pool = (StorePool){g_strdup(path), vault, .idle = G_QUEUE_INIT};
    g_mutex_init(&pool->lock);
    return pool;
}

void store_pool_free(StorePool *pool)
{
    g_queue_clear_full(&pool->idle, (GDestroyNotify)store_close);
    g_mutex_clear(&pool->lock);
    g_free(pool->path);
    g_free(pool);
}

Store *store_pool_take(StorePool *pool, GError **error)
{
    g_mutex_lock(&pool->lock);
    Store *store = g_queue_pop_head(&pool->idle);
    g_mutex_unlock(&pool->lock);
    if (!store)
        store = store_open(pool->path, pool->vault, error);
    if (store)
        store->pool = pool;
    return store;
}
