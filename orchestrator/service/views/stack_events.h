/* RFS's ListStackEvents. */
#pragma once

#include "service/stacks/found_stack.h"

typedef struct {
    StackRef stack;
    ListOptions list;
    const char *deployment_id;
    const char *field; /* the names of the fields to show, joined by commas */
} StackEventsRequest;

json_t *stack_events_list(Call *call, const StackEventsRequest *request, GError **error);
