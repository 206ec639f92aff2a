/* Taking a set and its instances back. */
#pragma once

#include "service/call.h"

/* To the request's "revision", or else to before the last change. Returns
   {"stack_set_operation_id"}. */
json_t *rollback_service_start(Call *call, const json_t *args, GError **error);
