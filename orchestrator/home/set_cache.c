#include "home/set_cache.h"

#include "support/lock.h"

enum {
    LIFETIME_MICROSECONDS = 600 * G_USEC_PER_SEC
};

typedef struct {
    const SetCacheKind *kind;
    Id set_id;
    void *value;
    gint64 create_time; /* monotonic */
    bool is_borrowed;
} Entry;

struct SetCache {
    GMutex lock;
    GCond returned;
    GHashTable *entries;
};

static guint entry_hash(gconstpointer entry)
{
    return (guint)((const Entry *)entry)->set_id;
}

static gboolean entry_equal(gconstpointer left, gconstpointer right)
{
    const Entry *a = left;
    const Entry *b = right;
    return a->kind == b->kind && a->set_id == b->set_id;
}

static void entry_free(void *data)
{
    Entry *entry = data;
    entry->kind->free(entry->value);
    g_free(entry);
}

SetCache *set_cache_new(void)
{
    SetCache *cache = g_new0(SetCache, 1);
    g_mutex_init(&cache->lock);
    g_cond_init(&cache->returned);
    cache->entries = g_hash_table_new_full(entry_hash, entry_equal, entry_free, NULL);
    return cache;
}

void set_cache_free(SetCache *cache)
{
    g_hash_table_unref(cache->entries);
    g_cond_clear(&cache->returned);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static gboolean has_expired(void *data, void *value G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
    const Entry *entry = data;
    return !entry->is_borrowed &&
           g_get_monotonic_time() - entry->create_time > LIFETIME_MICROSECONDS;
}

void *set_cache_borrow(SetCache *cache, const SetCacheKind *kind, Id set_id)
{
    LOCK_BLOCK(&cache->lock);
    Entry wanted = {kind, .set_id = set_id};
    Entry *entry = NULL;
    while ((entry = g_hash_table_lookup(cache->entries, &wanted)) && entry->is_borrowed)
        g_cond_wait(&cache->returned, &cache->lock);
    if (!entry || has_expired(entry, NULL, NULL)) {
        entry = g_new(Entry, 1);
        *entry = (Entry){kind, set_id, kind->create(), .create_time = g_get_monotonic_time()};
        g_hash_table_add(cache->entries, entry);
    }
    entry->is_borrowed = true;
    return entry->value;
}

void set_cache_return(SetCache *cache, const SetCacheKind *kind, Id set_id)
{
    LOCK_BLOCK(&cache->lock);
    Entry *entry = g_hash_table_lookup(cache->entries, &(Entry){kind, .set_id = set_id});
    entry->is_borrowed = false;
    g_cond_broadcast(&cache->returned);
}

void set_cache_expire(SetCache *cache)
{
    LOCK_BLOCK(&cache->lock);
    g_hash_table_foreach_remove(cache->entries, has_expired, NULL);
}
