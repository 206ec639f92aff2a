/* The one way into the services, whatever carried the request. */
#pragma once

#include "api/handlers.h"

/* `request` is {"method", "path", "query", "body", "account"}, where "account" is the caller as
   the transport vouches for it. Returns {"status", "body"}. Thread-safe. */
json_t *api_dispatch(Home *home, const json_t *document, const json_t *request, int cancel_fd);

/* NULL if the operation has no handler. */
const Handler *api_find_handler(const char *operation_id);
/* Any method but GET may change something, and so needs the engine. */
bool api_method_writes(const char *method);
