/* Routing and request validation, as schema/openapi.json states them. */
#pragma once

#include "support/json.h"

typedef struct {
    const char *operation_id; /* borrowed from the document */
    int success_status;
    json_t *args; /* path, query and body fields in one object; the caller's */
} Route;

json_t *openapi_load(void);

/* `request` is {"method", "path", "query": {NAME: text}, "body"}. Finds its route and checks its
   arguments. */
bool openapi_route(const json_t *document, const json_t *request, Route *route, GError **error);
