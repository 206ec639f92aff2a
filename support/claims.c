#include "support/claims.h"

#include "support/lock.h"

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

void claims_take(Claims *claims, const char *key)
{
    HOLD(&claims->lock);
    while (g_hash_table_contains(claims->taken, key))
        g_cond_wait(&claims->released, &claims->lock);
    g_hash_table_add(claims->taken, g_strdup(key));
}

void claims_release(Claims *claims, const char *key)
{
    HOLD(&claims->lock);
    g_hash_table_remove(claims->taken, key);
    g_cond_broadcast(&claims->released);
}
