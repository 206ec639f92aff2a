/* Routing and request validation, as schema/openapi.json states them. A request is {"method",
   "path", "query": {NAME: text or texts}, "headers": {lower-case name: text}, "body"}. */
#pragma once

#include "support/json.h"

/* Borrows from the parts of the document, which are never freed. */
typedef struct {
    const json_t *operation;
    const char *operation_id;
    const char *action;
    const char *access; /* "action", "public", "authenticated" or "owner" */
    int success_status;
    json_t *args; /* owned by the caller; holds the path's parameters, and later all arguments */
} Route;

/* The whole document, which takes long to parse. */
json_t *openapi_load(void);
bool openapi_find_route(const json_t *request, Route *route, GError **error);
/* Checks the path, query, headers and body, and merges their fields and the route's x-args into
   route->args. */
bool openapi_read_args(const json_t *request, Route *route, GError **error);
/* Every action that a key or user can be allowed. */
GPtrArray *openapi_actions(void);
/* Those of them that a caller can use under a limit to sets or OUs. */
GPtrArray *openapi_confinable_actions(void);
