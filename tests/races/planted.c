/* Two threads of a pool share something. `./dev races` expects a report for each kind of sharing
   without the lock, and none with it: so the annotations neither hide races nor invent them.

   Usage: planted counter|table|json locked|unlocked */
#include "support/json.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/pool.h"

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

typedef struct {
    Shared *shared;
    int number;
} Turn;

static void work(void *data)
{
    const Turn *turn = data;
    Shared *shared = turn->shared;
    await_turn(shared, turn->number);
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
    Turn turns[] = {{&shared, 0}, {&shared, 1}};
    Pool *pool = pool_new(2, POOL_NO_LIMIT);
    pool_submit(pool, work, &turns[0]);
    pool_submit(pool, work, &turns[1]);
    pool_free(pool);
    change(&shared);
    return 0;
}
