/* Tells ThreadSanitizer what GLib and jansson do, since neither is built with it. GLib locks with
   raw futexes, which would look like no locks at all; and a race on one of their containers would
   not be seen.

   The linker sends Stackfan's calls of each function here (--wrap). A wrapper states only the order
   that the function itself guarantees. */
#include "support/json.h"

/* ThreadSanitizer's interface. */
void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __tsan_read1(void *address);
void __tsan_write1(void *address);
void __tsan_mutex_pre_lock(void *address, unsigned flags);
void __tsan_mutex_post_lock(void *address, unsigned flags, int recursion);
int __tsan_mutex_pre_unlock(void *address, unsigned flags);
void __tsan_mutex_post_unlock(void *address, unsigned flags);
void __tsan_mutex_destroy(void *address, unsigned flags);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
const char *__tsan_default_options(void);

/* Built in, since a job's runner gets no TSAN_OPTIONS. */
const char *__tsan_default_options(void)
{
    return "log_path='" REPORTS "/tsan':atexit_sleep_ms=0:exitcode=0:second_deadlock_stack=1";
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these take types, lists and statements */
#define WRAP_AS(Type, name, parameters)                                                            \
    Type __real_##name parameters;                                                                 \
    Type __wrap_##name parameters;                                                                 \
    Type __wrap_##name parameters

#define WRAP(Type, name, parameters, arguments, before, after)                                     \
    WRAP_AS(Type, name, parameters)                                                                \
    {                                                                                              \
        before;                                                                                    \
        Type result = __real_##name arguments;                                                     \
        after;                                                                                     \
        return result;                                                                             \
    }

#define WRAP_VOID(name, parameters, arguments, before, after)                                      \
    WRAP_AS(void, name, parameters)                                                                \
    {                                                                                              \
        before;                                                                                    \
        __real_##name arguments;                                                                   \
        after;                                                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void acquire(const volatile void *address)
{
    if (address)
        __tsan_acquire((void *)address);
}

static void release(const volatile void *address)
{
    if (address)
        __tsan_release((void *)address);
}

static void reads(const void *container)
{
    if (container)
        __tsan_read1((void *)container);
}

static void writes(void *container)
{
    if (container)
        __tsan_write1(container);
}

/* Between these, GLib touches only memory of its own, under a lock of its own. */
static void enter_glib(void)
{
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

static void leave_glib(void)
{
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

/* GLib makes two things on first use, and publishes them with atomics that ThreadSanitizer cannot
   see: the user's name, and the lock that every new GError takes. Making them before any thread
   starts leaves nothing to report. */
__attribute__((constructor)) static void make_lazy_globals(void)
{
    g_get_user_name();
    g_error_free(g_error_new_literal(G_FILE_ERROR, 0, ""));
}

static void note_locked(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

static void note_tried(GMutex *mutex, bool taken)
{
    enum {
        TRY = 1 << 4,
        FAILED = 1 << 5
    };
    __tsan_mutex_pre_lock(mutex, TRY);
    __tsan_mutex_post_lock(mutex, taken ? TRY : TRY | FAILED, 0);
}

static void note_unlocked(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

/* clang-format off */

/* Locks. */
WRAP_VOID(g_mutex_lock, (GMutex *m), (m), , note_locked(m))
WRAP(gboolean, g_mutex_trylock, (GMutex *m), (m), , note_tried(m, result))
WRAP_VOID(g_mutex_unlock, (GMutex *m), (m), note_unlocked(m), )
WRAP_VOID(g_mutex_clear, (GMutex *m), (m), __tsan_mutex_destroy(m, 0), )
WRAP_VOID(g_cond_wait, (GCond *c, GMutex *m), (c, m), note_unlocked(m), note_locked(m))
WRAP(gboolean, g_cond_wait_until, (GCond *c, GMutex *m, gint64 end), (c, m, end), note_unlocked(m), note_locked(m))
WRAP(gboolean, g_once_init_enter, (volatile void *once), (once), enter_glib(), leave_glib(); acquire(once))
WRAP_VOID(g_once_init_leave, (volatile void *once, gsize value), (once, value), release(once); enter_glib(), leave_glib())

/* A queue orders each item's push before its pop. */
WRAP_VOID(g_async_queue_push, (GAsyncQueue *q, void *item), (q, item), release(item); enter_glib(), leave_glib())
WRAP(void *, g_async_queue_pop, (GAsyncQueue *q), (q), enter_glib(), leave_glib(); acquire(result))
WRAP(void *, g_async_queue_try_pop, (GAsyncQueue *q), (q), enter_glib(), leave_glib(); acquire(result))
WRAP(void *, g_async_queue_timeout_pop, (GAsyncQueue *q, guint64 wait), (q, wait), enter_glib(), leave_glib(); acquire(result))

/* GLib's own caches. */
WRAP(GQuark, g_quark_from_static_string, (const char *text), (text), enter_glib(), leave_glib())
WRAP(const char *, g_strerror, (int code), (code), enter_glib(), leave_glib())

/* Containers. Their first byte stands for their contents. */
WRAP(gboolean, g_hash_table_insert, (GHashTable *t, void *k, void *v), (t, k, v), writes(t), )
WRAP(gboolean, g_hash_table_replace, (GHashTable *t, void *k, void *v), (t, k, v), writes(t), )
WRAP(gboolean, g_hash_table_add, (GHashTable *t, void *k), (t, k), writes(t), )
WRAP(gboolean, g_hash_table_remove, (GHashTable *t, const void *k), (t, k), writes(t), )
WRAP(void *, g_hash_table_lookup, (GHashTable *t, const void *k), (t, k), reads(t), )
WRAP(gboolean, g_hash_table_contains, (GHashTable *t, const void *k), (t, k), reads(t), )
WRAP(guint, g_hash_table_size, (GHashTable *t), (t), reads(t), )
WRAP_VOID(g_hash_table_iter_init, (GHashTableIter *i, GHashTable *t), (i, t), reads(t), )
WRAP_VOID(g_ptr_array_add, (GPtrArray *a, void *item), (a, item), writes(&a->len), )
WRAP(gboolean, g_ptr_array_remove, (GPtrArray *a, void *item), (a, item), writes(&a->len), )
WRAP(void *, g_ptr_array_remove_index, (GPtrArray *a, guint i), (a, i), writes(&a->len), )
WRAP_VOID(g_queue_push_tail, (GQueue *q, void *item), (q, item), writes(&q->length), )
WRAP(void *, g_queue_pop_head, (GQueue *q), (q), writes(&q->length), )
WRAP(int, json_object_set_new, (json_t *o, const char *k, json_t *v), (o, k, v), writes(o), )
WRAP(int, json_object_del, (json_t *o, const char *k), (o, k), writes(o), )
WRAP(int, json_array_append_new, (json_t *a, json_t *v), (a, v), writes(a), )
WRAP(json_t *, json_object_get, (const json_t *o, const char *k), (o, k), reads(o), )
WRAP(json_t *, json_array_get, (const json_t *a, size_t i), (a, i), reads(a), )

/* clang-format on */

/* Before they change a count atomically, json_incref and json_decref look whether the value is a
   constant, with a volatile read. That stands for a relaxed atomic one. */
void __tsan_volatile_read8(void *address);

void __tsan_volatile_read8(void *address)
{
    (void)__atomic_load_n((guint64 *)address, __ATOMIC_RELAXED);
}

/* json_decref is inline, and releases; the last one calls this. Members are kept past their
   container, so that their references too are dropped in sight. */
WRAP_AS(void, json_delete, (json_t * value))
{
    acquire(&value->refcount);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    JSON_EACH (item, value)
        __real_g_ptr_array_add(members, json_incref(item));
    JSON_EACH_FIELD (key, item, value)
        __real_g_ptr_array_add(members, json_incref(item));
    __real_json_delete(value);
}

/* Whoever drops the last reference comes after all who dropped one before. */
static _Thread_local GDestroyNotify box_clear;

static void clear_box(void *box)
{
    acquire(box);
    box_clear(box);
}

WRAP_AS(void, g_atomic_rc_box_release_full, (void *box, GDestroyNotify clear))
{
    release(box);
    box_clear = clear;
    __real_g_atomic_rc_box_release_full(box, clear_box);
}
