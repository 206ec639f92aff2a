/* What each of the OpenAPI document's operations does. */
#pragma once

#include "service/call.h"

typedef struct {
    const char *operation_id;
    json_t *(*handle)(Call *call, const json_t *args, GError **error);
    bool allow_stale_org; /* it neither deploys nor shows the organization */
} Handler;

/* Each table ends with a NULL operation_id. */
extern const Handler SET_HANDLERS[];
extern const Handler INSTANCE_HANDLERS[];
extern const Handler OPERATION_HANDLERS[];

/* The answer of a call that starts or steers an operation. Takes `uuid`; NULL gives NULL. */
json_t *handler_operation_started(char *uuid);
