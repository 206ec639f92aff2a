/* Gets credentials from a source, and caches them while they have enough lifetime left. Requests
   for the same keys share one fetch. The keyring runs on an event loop's thread. */
#pragma once

#include "accounts/credentials.h"
#include "support/event_loop.h"
#include "support/promise.h"

typedef struct Keyring Keyring;

/* Borrows `credentials` or `error`; the other is NULL. ERR_THROTTLED is no fault of the account. */
typedef void (*KeysDone)(Credentials *credentials, const GError *error, void *data);

/* A request that a source is working on. The source ends it with key_fetch_finish. */
typedef struct {
    Keyring *keyring;
    void *source;
    KeyRequest *request;
} KeyFetch;

/* Takes ownership of `credentials` and `error`, and frees `fetch`. */
void key_fetch_finish(KeyFetch *fetch, Credentials *credentials, GError *error);

Keyring *keyring_new(EventLoop *loop, void (*begin)(KeyFetch *fetch), void *source);
/* Call this only after the loop has stopped. */
void keyring_free(Keyring *keyring);

/* Call this on the loop's thread. `done` may run before it returns. */
void keyring_get(Keyring *keyring, const KeyRequest *request, KeysDone done, void *data);
/* Returns a promise of Credentials. Call this from any thread except the loop's. */
Promise *keyring_ask(Keyring *keyring, const KeyRequest *request);
