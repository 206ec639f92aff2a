/* Two threads of a pool share something. `./dev races` expects a report for each kind of sharing
   without the lock, and none with it: so the annotations neither hide races nor invent them.

   Usage: planted counter|table|json locked|unlocked */
#include "support/json.h"
#include "support/list.h"
#include "support/lock.h"

#include <stdatomic.h>

typedef struct {
    const char *kind;
    bool locked;
    GMutex lock;
    int counter;
    GHashTable *table;
    json_t *object;
    atomic_int turn; /* relaxed, so that it orders nothing */
} Shared;

static void change(Shared *shared)
{
    if (g_str_equal(shared->kind, "counter"))
        shared->counter++;
    else if (g_str_equal(shared->kind, "table"))
        g_hash_table_add(shared->table, "key");
    else
        json_object_set_new(shared->object, "key", json_true());
}

static void await_turn(Shared *shared, int turn)
{
    while (atomic_load_explicit(&shared->turn, memory_order_relaxed) < turn)
        g_usleep(1000);
}

static void work(void *item, void *data)
{
    Shared *shared = data;
    await_turn(shared, *(int *)item);
    if (shared->locked) {
        LOCK_BLOCK(&shared->lock);
        change(shared);
    } else {
        change(shared);
    }
    atomic_fetch_add_explicit(&shared->turn, 1, memory_order_relaxed);
    /* Neither thread may take both items. */
    await_turn(shared, 2);
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    g_autoptr(GHashTable) table = index_new();
    g_autoptr(json_t) object = json_object();
    Shared shared = {argv[1], g_str_equal(argv[2], "locked"), .table = table, .object = object};
    int turns[] = {0, 1};
    GThreadPool *pool = g_thread_pool_new(work, &shared, 2, TRUE, NULL);
    g_thread_pool_push(pool, &turns[0], NULL);
    g_thread_pool_push(pool, &turns[1], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    change(&shared);
    return 0;
}
