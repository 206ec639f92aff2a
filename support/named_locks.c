#include "support/named_locks.h"

#include "support/lock.h"
#include "support/process.h"

enum {
    CANCEL_POLL_MICROSECONDS = 50000
};

struct Claims {
    GMutex lock;
    GCond released;
    GHashTable *taken;
};

Claims *claims_new(void)
{
    Claims *claims = g_new(Claims, 1);
    g_mutex_init(&claims->lock);
    g_cond_init(&claims->released);
    claims->taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return claims;
}

void claims_free(Claims *claims)
{
    g_hash_table_unref(claims->taken);
    g_cond_clear(&claims->released);
    g_mutex_clear(&claims->lock);
    g_free(claims);
}

bool claims_take(Claims *claims, const char *key, int cancel_fd, GError **error)
{
    HOLD(&claims->lock);
    while (g_hash_table_contains(claims->taken, key)) {
        if (process_cancelled(cancel_fd))
            return fail(error, ERR_INVALID, "interrupted while it waited for another request");
        g_cond_wait_until(&claims->released, &claims->lock,
                          g_get_monotonic_time() + CANCEL_POLL_MICROSECONDS);
    }
    g_hash_table_add(claims->taken, g_strdup(key));
    return true;
}

void claims_release(Claims *claims, const char *key)
{
    HOLD(&claims->lock);
    g_hash_table_remove(claims->taken, key);
    g_cond_broadcast(&claims->released);
}

bool claims_is_taken(Claims *claims, const char *key)
{
    HOLD(&claims->lock);
    return g_hash_table_contains(claims->taken, key);
}
