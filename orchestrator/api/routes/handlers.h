/* Which service answers each of the OpenAPI document's operations, and with what request. */
#pragma once

#include "api/routes/shared_fields.h"
#include "service/call.h"

typedef struct {
    const char *operation_id;
    OrgNeed org_need;
    UseCase handle;
    /* `handle` is given a struct of this type, or else the text under `key`, or else the JSON. */
    const RequestType *(*request_type)(void);
    const char *key;
    json_t *(*handle_bare)(Call *call, GError **error); /* instead, if there is no request */
} Handler;

/* The rows of a table. Each compiles only if the service takes what the row gives it. */
/* clang-format off */
#define ROUTE(id, service, Type, need) \
    {id, need, USE_CASE(service, Type), .request_type = fields_of_##Type}
#define TEXT_ROUTE(id, service, name, need) {id, need, USE_CASE(service, char), .key = (name)}
#define BARE_ROUTE(id, service, need) {id, need, .handle_bare = (service)}
/* For a message that has a parser of its own. */
#define JSON_ROUTE(id, service, need) {id, need, .handle = USE_CASE(service, json_t)}
/* clang-format on */

/* Each table ends with a NULL operation_id. */
extern const Handler SET_HANDLERS[];
extern const Handler OPERATION_HANDLERS[];
extern const Handler STACK_HANDLERS[];
extern const Handler CATALOG_HANDLERS[];
extern const Handler AUTOMATION_HANDLERS[];
extern const Handler RESTRICTION_HANDLERS[];
extern const Handler REPORT_HANDLERS[];
extern const Handler ACCESS_HANDLERS[];
extern const Handler ORG_HANDLERS[];
extern const Handler SERVER_HANDLERS[];
extern const Handler WORKER_HANDLERS[];

/* All of them; NULL-terminated. */
extern const Handler *const HANDLER_TABLES[];
