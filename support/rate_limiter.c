#include "support/rate_limiter.h"

#include "support/lock.h"

enum {
    FIRST_SWEEP = 1024
};

struct RateLimiter {
    gint64 interval; /* microseconds to regain one token */
    int burst;
    GMutex lock;
    GHashTable *full_at; /* key -> when its bucket is full again */
    guint next_sweep;
};

RateLimiter *rate_limiter_new(double per_second, int burst)
{
    RateLimiter *limiter = g_new0(RateLimiter, 1);
    limiter->interval = (gint64)(G_USEC_PER_SEC / per_second);
    limiter->burst = burst;
    limiter->full_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    limiter->next_sweep = FIRST_SWEEP;
    g_mutex_init(&limiter->lock);
    return limiter;
}

void rate_limiter_free(RateLimiter *limiter)
{
    g_hash_table_unref(limiter->full_at);
    g_mutex_clear(&limiter->lock);
    g_free(limiter);
}

static gboolean is_full(gpointer key G_GNUC_UNUSED, gpointer full_at, gpointer now)
{
    return *(gint64 *)full_at <= *(gint64 *)now;
}

int rate_limiter_take(RateLimiter *limiter, const char *key, gint64 now)
{
    LOCK_BLOCK(&limiter->lock);
    if (g_hash_table_size(limiter->full_at) >= limiter->next_sweep) {
        g_hash_table_foreach_remove(limiter->full_at, is_full, &now);
        limiter->next_sweep = FIRST_SWEEP + 2 * g_hash_table_size(limiter->full_at);
    }
    const gint64 *known = g_hash_table_lookup(limiter->full_at, key);
    gint64 full_at = (known && *known > now ? *known : now) + limiter->interval;
    gint64 excess = full_at - now - limiter->burst * limiter->interval;
    if (excess > 0)
        return (int)((excess + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);
    g_hash_table_replace(limiter->full_at, g_strdup(key), g_memdup2(&full_at, sizeof full_at));
    return 0;
}

void rate_limiter_refill(RateLimiter *limiter, const char *key)
{
    LOCK_BLOCK(&limiter->lock);
    g_hash_table_remove(limiter->full_at, key);
}
