/* The one way into the services, whatever carried the request: route, authorize, validate, answer
   a repeat, handle, audit. */
#pragma once

#include "api/routes/handlers.h"

/* What the transport vouches for. Borrowed. */
typedef struct {
    bool is_owner;                /* it came over the home's socket, and may name any "account" */
    const Credential *credential; /* else who sent it, if that is proved */
    const GError *unproved;       /* else why not */
    const Credential *named_credential; /* and the key that it named, if there is one */
    const GError *unreadable;           /* set if its query or body could not be read */
    const char *source;
    const char *base_url;
    int cancel_fd;
} Origin;

/* `request` is as in openapi.h. Returns {"status", "body"}. Thread-safe. */
json_t *api_dispatch(Home *home, const json_t *document, const json_t *request,
                     const Origin *origin);
json_t *api_refusal(const GError *error);

/* NULL if the operation has no handler. */
const Handler *api_find_handler(const char *operation_id);
/* Any method but GET may change something, and so needs the engine. */
bool api_method_writes(const char *method);
