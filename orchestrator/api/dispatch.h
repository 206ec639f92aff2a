/* The one way into the services, whatever carried the request: route, authorize, validate, answer
   a repeat, handle, audit. */
#pragma once

#include "api/routes/handlers.h"

/* What the transport knows about the caller. Borrowed. */
typedef struct {
    bool is_owner;              /* came over the home's socket, and may name any "account" */
    const Principal *principal; /* otherwise the sender, if authenticated */
    const GError *unproved;     /* why authentication failed */
    const Principal *named;     /* the key that the request named, if any */
    const GError *unreadable;   /* set if the query or body could not be read */
    const char *source;
    const char *base_url;
    int cancel_fd;
} Origin;

/* `request` is as in openapi.h. Returns {"status", "body"}. Thread-safe. */
json_t *api_dispatch(Home *home, const json_t *request, const Origin *origin);
json_t *api_refusal(const GError *error);

/* NULL if the operation has no handler. */
const Handler *api_find_handler(const char *operation_id);
/* Any method but GET may change something, and so needs the engine. */
bool api_method_writes(const char *method);
