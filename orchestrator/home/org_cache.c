#include "home/org_cache.h"

#include "accounts/directory.h"
#include "accounts/org_snapshot.h"
#include "store/organization.h"
#include "store/sqlite/damage.h"
#include "store/store.h"
#include "support/lock.h"
#include "support/process.h"

enum {
    TURN_POLL_MICROSECONDS = 20000
};

struct OrgCache {
    Cloud *cloud;
    GMutex reading; /* held during a reading, so that concurrent requests can share it */
    /* Guarded by `reading`: */
    gint64 last_start;   /* when the cached reading began */
    GError *failure;     /* the last reading's error, if any */
    gint64 failure_time; /* monotonic */

    GMutex lock; /* guards what follows, and is never held across a slow source */
    Org *org;
    char *version;
};

OrgCache *org_cache_new(Cloud *cloud)
{
    OrgCache *cache = g_new0(OrgCache, 1);
    cache->cloud = cloud;
    g_mutex_init(&cache->reading);
    g_mutex_init(&cache->lock);
    return cache;
}

void org_cache_free(OrgCache *cache)
{
    g_clear_pointer(&cache->org, org_unref);
    g_free(cache->version);
    g_clear_error(&cache->failure);
    g_mutex_clear(&cache->reading);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static bool is_file(const OrgCache *cache)
{
    return cache->cloud->settings->directory.kind == SOURCE_FILE;
}

/* Returns the cached organization if it has `version` (NULL for any) and was read at `since` or
   later. The stored snapshot replaces a file only if the file is broken. */
static Org *remembered(OrgCache *cache, Store *store, const char *version, gint64 since)
{
    LOCK_BLOCK(&cache->lock);
    if (!cache->org && (!is_file(cache) || !version)) {
        OVERLOOK_DAMAGE(store);
        cache->org = organization_load(store);
        cache->version = is_file(cache) ? NULL : organization_version(store);
    }
    if (!cache->org || (version && g_strcmp0(cache->version, version) != 0))
        return NULL;
    /* A time in the future means that the clock was set back. */
    gint64 time = cache->org->read_time;
    return !since || (time >= since && time <= now_ms()) ? org_ref(cache->org) : NULL;
}

static Org *remember(OrgCache *cache, Org *org, const char *version)
{
    LOCK_BLOCK(&cache->lock);
    g_clear_pointer(&cache->org, org_unref);
    g_free(cache->version);
    cache->org = org_ref(org);
    cache->version = g_strdup(version);
    return org_ref(org);
}

static bool save(Store *store, const Org *org, const char *version, GError **error)
{
    store_begin_write(store);
    organization_save(store, org, version);
    return store_commit(store, error);
}

/* Guards against a wrong listing or wrong keys: dropping accounts or changing the management
   account needs consent. */
static bool hold_removals(Org *org, const Org *earlier, const OrgSync *sync, GError **error)
{
    if (!g_str_equal(org->management_id, earlier->management_id) &&
        g_strcmp0(org->management_id, sync->management_id) != 0)
        return fail(error, ERR_CONSENT,
                    "the directory now names %s as the management account, not %s. Check its keys; "
                    "'stackfan org sync --management-account %s' accepts the change",
                    org->management_id, earlier->management_id, org->management_id);
    return org_keep_missing(org, earlier, sync->consent, error);
}

/* A request that waited behind a failed reading gets the same error, instead of waiting for another
   reading. */
static Org *read_directory(OrgCache *cache, int cancel_fd, gint64 arrival, GError **error)
{
    if (cache->failure && cache->failure_time > arrival) {
        g_propagate_error(error, g_error_copy(cache->failure));
        return NULL;
    }
    g_autoptr(GError) problem = NULL;
    Org *org = directory_read(cache->cloud, cancel_fd, &problem);
    g_clear_error(&cache->failure);
    cache->failure = problem && !process_cancelled(cancel_fd) ? g_error_copy(problem) : NULL;
    cache->failure_time = g_get_monotonic_time();
    if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return org;
}

static Org *sync_in_turn(OrgCache *cache, Store *store, OrgSync *sync, gint64 arrival,
                         GError **error)
{
    g_autofree char *version = directory_version(cache->cloud->settings);
    bool may_share = !is_file(cache) && !sync->consent && !sync->management_id &&
                     (sync->by_its_end || cache->last_start >= sync->since);
    g_autoptr(Org) org = may_share ? remembered(cache, store, version, sync->since) : NULL;
    if (org) {
        sync->changes = json_array();
        return g_steal_pointer(&org);
    }
    gint64 start = now_ms();
    org = read_directory(cache, sync->cancel_fd, arrival, error);
    DamageCatch catch = damage_catch(store);
    g_autoptr(Org) earlier = org ? organization_load(store) : NULL;
    g_autofree char *damage = damage_caught(&catch);
    /* Without the snapshot, accounts missing from the listing would be dropped unnoticed. */
    if (damage && !is_file(cache) && !sync->consent)
        return fail_null(error, ERR_CONSENT, "%s", damage);
    if (!org || (earlier && !is_file(cache) && !hold_removals(org, earlier, sync, error)) ||
        !save(store, org, version, error))
        return NULL;
    cache->last_start = start;
    sync->changes = earlier ? org_changes(earlier, org) : json_array();
    return remember(cache, org, version);
}

Org *org_cache_sync(OrgCache *cache, Store *store, OrgSync *sync, GError **error)
{
    gint64 arrival = g_get_monotonic_time();
    while (!g_mutex_trylock(&cache->reading)) {
        if (process_cancelled(sync->cancel_fd))
            return fail_null(error, ERR_UNAVAILABLE,
                             "interrupted while the directory was being read");
        g_usleep(TURN_POLL_MICROSECONDS);
    }
    Org *org = sync_in_turn(cache, store, sync, arrival, error);
    g_mutex_unlock(&cache->reading);
    return org;
}

static Org *get_from_file(OrgCache *cache, Store *store, OrgNeed need, GError **error)
{
    LOCK_BLOCK(&cache->reading);
    g_autofree char *version = directory_version(cache->cloud->settings);
    g_autoptr(GError) problem = NULL;
    g_autoptr(Org) org = remembered(cache, store, version, 0);
    g_autoptr(Org) read = org ? NULL : directory_read(cache->cloud, -1, &problem);
    if (read)
        org = remember(cache, read, version);
    if (org && need == ORG_FRESH) {
        g_autofree char *stored = organization_version(store);
        return g_strcmp0(stored, version) == 0 || save(store, org, version, error)
                   ? g_steal_pointer(&org)
                   : NULL;
    }
    if (!org && need >= ORG_LAST)
        org = remembered(cache, store, NULL, 0);
    if (!org)
        g_propagate_error(error, g_steal_pointer(&problem));
    return g_steal_pointer(&org);
}

Org *org_cache_get(OrgCache *cache, Store *store, OrgNeed need, int cancel_fd, GError **error)
{
    if (is_file(cache))
        return get_from_file(cache, store, need, error);
    const CloudSettings *settings = cache->cloud->settings;
    g_autofree char *version = need >= ORG_LAST ? NULL : directory_version(settings);
    gint64 since = need == ORG_FRESH ? now_ms() - (gint64)settings->directory.max_age * 1000 : 0;
    Org *org = remembered(cache, store, version, since);
    if (org)
        return org;
    OrgSync sync = {since, .cancel_fd = cancel_fd, .by_its_end = true};
    org = org_cache_sync(cache, store, &sync, error);
    json_decref(sync.changes);
    return org;
}

Org *org_cache_last(OrgCache *cache, Store *store, bool *is_fresh)
{
    gint64 max_age = (gint64)cache->cloud->settings->directory.max_age * 1000;
    Org *org = is_file(cache) ? get_from_file(cache, store, ORG_KNOWN, NULL)
                              : remembered(cache, store, NULL, now_ms() - max_age);
    *is_fresh = org != NULL;
    return org ? org : remembered(cache, store, NULL, 0);
}
