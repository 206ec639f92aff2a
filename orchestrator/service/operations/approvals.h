/* Approving a preview, an operation that is held for approval, or a wave's gate. */
#pragma once

#include "service/call.h"

/* Returns {"stack_set_operation_id"}, of the operation that goes ahead. */
json_t *approval_service_approve(Call *call, const json_t *args, GError **error);
