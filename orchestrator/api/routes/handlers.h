/* What each of the OpenAPI document's operations does. */
#pragma once

#include "service/call.h"

typedef struct {
    const char *operation_id;
    json_t *(*handle)(Call *call, const json_t *args, GError **error);
    OrgNeed org_need;
} Handler;

/* Each table ends with a NULL operation_id. */
extern const Handler SET_HANDLERS[];
extern const Handler INSTANCE_HANDLERS[];
extern const Handler OPERATION_HANDLERS[];
extern const Handler ACCESS_HANDLERS[];
extern const Handler SERVER_HANDLERS[];
extern const Handler ORG_HANDLERS[];
extern const Handler COMPLIANCE_HANDLERS[];
extern const Handler STACK_HANDLERS[];
extern const Handler PLAN_HANDLERS[];
extern const Handler CATALOG_HANDLERS[];
extern const Handler DOWNLOAD_HANDLERS[];
extern const Handler FLEET_HANDLERS[];
extern const Handler WORKER_HANDLERS[];
/* All of them; NULL-terminated. */
extern const Handler *const HANDLER_TABLES[];

/* A handler's answer may hold these, which are sent apart from its JSON: {name: value}, and a body
   that is not JSON, in base64. */
#define ANSWER_HEADERS "$headers"
#define ANSWER_CONTENT "$content"

json_t *handler_content(const void *data, size_t size, const char *media_type);
/* A redirect to stored files; or, if `args` has "as_files", the files. */
json_t *handler_redirect(Call *call, const json_t *args, const char *kind, const char *digest,
                         GError **error);
