#include "support/named_locks.h"

#include "support/lock.h"
#include "support/process.h"

enum {
    CANCEL_POLL_MICROSECONDS = 50000
};

struct NamedLocks {
    GMutex lock;
    GCond released;
    GHashTable *taken;
};

NamedLocks *named_locks_new(void)
{
    NamedLocks *locks = g_new(NamedLocks, 1);
    g_mutex_init(&locks->lock);
    g_cond_init(&locks->released);
    locks->taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return locks;
}

void named_locks_free(NamedLocks *locks)
{
    g_hash_table_unref(locks->taken);
    g_cond_clear(&locks->released);
    g_mutex_clear(&locks->lock);
    g_free(locks);
}

bool named_locks_take(NamedLocks *locks, const char *key, int cancel_fd, GError **error)
{
    LOCK_BLOCK(&locks->lock);
    while (g_hash_table_contains(locks->taken, key)) {
        if (process_cancelled(cancel_fd))
            return fail(error, ERR_INVALID, "interrupted while it waited for another request");
        g_cond_wait_until(&locks->released, &locks->lock,
                          g_get_monotonic_time() + CANCEL_POLL_MICROSECONDS);
    }
    g_hash_table_add(locks->taken, g_strdup(key));
    return true;
}

void named_locks_release(NamedLocks *locks, const char *key)
{
    LOCK_BLOCK(&locks->lock);
    g_hash_table_remove(locks->taken, key);
    g_cond_broadcast(&locks->released);
}

bool named_locks_is_taken(NamedLocks *locks, const char *key)
{
    LOCK_BLOCK(&locks->lock);
    return g_hash_table_contains(locks->taken, key);
}
