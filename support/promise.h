/* A result that one thread makes and another waits for. Each holds a reference. */
#pragma once

#include "support/error.h"

typedef struct Promise Promise;

Promise *promise_new(GDestroyNotify free_value);
Promise *promise_ref(Promise *promise);
void promise_unref(Promise *promise);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Promise, promise_unref)

/* Takes ownership of `value`, and copies `error` if it is not NULL. */
void promise_settle(Promise *promise, void *value, const GError *error);

/* Waits for the value, which the caller frees. Polls `gave_up` ten times a second. */
void *promise_wait(Promise *promise, bool (*gave_up)(void *data), void *data, GError **error);
/* Like promise_wait, but gives up when `cancel_fd` is readable. */
void *promise_wait_fd(Promise *promise, int cancel_fd, GError **error);
/* Whether the waiter gave up, so that the work is pointless. */
bool promise_is_abandoned(Promise *promise);
