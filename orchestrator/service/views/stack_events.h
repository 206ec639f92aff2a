/* RFS's ListStackEvents. */
#pragma once

#include "service/stacks/found_stack.h"

json_t *stack_events_list(Call *call, const FoundStack *stack, const json_t *args, GError **error);
