/* Passes calls between tofu's connection and the provider's. It answers the calls for schemas and
   for shutdown itself where it can. It does no I/O. */
#pragma once

#include "workers/schema_cache/front/http2.h"

typedef struct Relay Relay;

typedef struct {
    GBytes *schema; /* the stored replies; NULL where the provider must be asked */
    GBytes *identities;
    GHashTable *names; /* the types to keep; NULL keeps all */
} Schemas;

/* What the calls so far mean for the provider's process. It outlives a connection. */
typedef struct {
    bool needed;    /* a call waits for the provider, or has had it */
    bool used;      /* the process may have been changed, so it must serve nobody else */
    bool shut_down; /* tofu has finished. Only a used process is told */
} ProviderUse;

/* Borrows all its arguments. */
Relay *relay_new(Http2 *tofu, Http2 *provider, const Schemas *schemas, ProviderUse *use);
void relay_free(Relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)

/* Handles all that either connection has received. */
void relay_advance(Relay *relay);
/* Fails the calls that wait for a provider which could not be started. */
void relay_fail(Relay *relay, const char *reason);
