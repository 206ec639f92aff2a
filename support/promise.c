#include "support/promise.h"

#include "support/lock.h"
#include "support/process.h"

struct Promise {
    GDestroyNotify free_value;
    GMutex lock;
    GCond changed;
    bool settled;
    gint abandoned; /* atomic */
    void *value;
    GError *error;
};

Promise *promise_new(GDestroyNotify free_value)
{
    Promise *promise = g_atomic_rc_box_new0(Promise);
    promise->free_value = free_value;
    g_mutex_init(&promise->lock);
    g_cond_init(&promise->changed);
    return promise;
}

Promise *promise_ref(Promise *promise)
{
    return g_atomic_rc_box_acquire(promise);
}

static void promise_clear(Promise *promise)
{
    if (promise->value)
        promise->free_value(promise->value);
    g_clear_error(&promise->error);
    g_cond_clear(&promise->changed);
    g_mutex_clear(&promise->lock);
}

void promise_unref(Promise *promise)
{
    g_atomic_rc_box_release_full(promise, (GDestroyNotify)promise_clear);
}

void promise_settle(Promise *promise, void *value, const GError *error)
{
    LOCK_BLOCK(&promise->lock);
    promise->settled = true;
    promise->value = value;
    promise->error = error ? g_error_copy(error) : NULL;
    g_cond_signal(&promise->changed);
}

static bool settles_soon(Promise *promise)
{
    LOCK_BLOCK(&promise->lock);
    if (!promise->settled)
        g_cond_wait_until(&promise->changed, &promise->lock,
                          g_get_monotonic_time() + G_USEC_PER_SEC / 10);
    return promise->settled;
}

void *promise_wait(Promise *promise, bool (*gave_up)(void *data), void *data, GError **error)
{
    while (!settles_soon(promise)) {
        if (gave_up(data)) {
            g_atomic_int_set(&promise->abandoned, 1);
            return fail_null(error, ERR_INVALID, "interrupted; nothing was changed");
        }
    }
    if (promise->error)
        g_propagate_error(error, g_steal_pointer(&promise->error));
    return g_steal_pointer(&promise->value);
}

static bool is_readable(void *fd)
{
    return process_cancelled(*(int *)fd);
}

void *promise_wait_fd(Promise *promise, int cancel_fd, GError **error)
{
    return promise_wait(promise, is_readable, &cancel_fd, error);
}

bool promise_is_abandoned(Promise *promise)
{
    return g_atomic_int_get(&promise->abandoned);
}
