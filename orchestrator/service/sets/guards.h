/* Changing a set's guards through an operation, which waits for approval if the present guards ask
   for that. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    const json_t *guards; /* the request's fields; a guard that it lacks stays as it is */
} GuardsRequest;

/* Returns {"stack_set_operation_id"}. If an unfinished operation asks for the same, it is that one.
 */
json_t *guards_service_change(Call *call, const GuardsRequest *request, GError **error);
