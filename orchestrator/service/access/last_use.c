#include "service/access/last_use.h"

#include "store/principals.h"
#include "support/clock.h"
#include "support/list.h"
#include "support/lock.h"

typedef struct {
    Id principal_id;
    gint64 time;
} Use;

/* A process holds one home. */
static GMutex lock;
static GHashTable *unsaved; /* of Use */

void last_use_note(const Principal *principal)
{
    LOCK_BLOCK(&lock);
    if (!unsaved)
        unsaved = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Use use = {principal->id, now_ms()};
    g_hash_table_add(unsaved, g_memdup2(&use, sizeof use));
}

gint64 last_use_of(const Principal *principal)
{
    LOCK_BLOCK(&lock);
    const Use *use = unsaved ? g_hash_table_lookup(unsaved, &principal->id) : NULL;
    return use ? use->time : principal->last_use_time;
}

static GPtrArray *copy_unsaved(void)
{
    LOCK_BLOCK(&lock);
    GPtrArray *uses = list_new(g_free);
    g_autoptr(GList) all = unsaved ? g_hash_table_get_keys(unsaved) : NULL;
    for (const GList *each = all; each; each = each->next)
        g_ptr_array_add(uses, g_memdup2(each->data, sizeof(Use)));
    return uses;
}

static void forget(const GPtrArray *saved)
{
    LOCK_BLOCK(&lock);
    FOR_EACH (const Use, use, saved) {
        const Use *newest = g_hash_table_lookup(unsaved, use);
        if (newest && newest->time == use->time)
            g_hash_table_remove(unsaved, use);
    }
}

void last_use_save(const Home *home)
{
    g_autoptr(GPtrArray) uses = copy_unsaved();
    g_autoptr(Store) store = uses->len ? home_open_store(home, NULL) : NULL;
    if (!store)
        return;
    store_begin_write(store);
    FOR_EACH (const Use, use, uses)
        principals_note_use(store, use->principal_id, use->time);
    if (store_commit(store, NULL))
        forget(uses);
}
