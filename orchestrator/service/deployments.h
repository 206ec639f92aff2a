/* The three requests that apply a template. */
#pragma once

#include "service/call.h"

/* `action` is ACTION_CREATE, ACTION_UPDATE or ACTION_DEPLOY. Returns {"stack_set_operation_id"}. */
json_t *deployment_service_start(Call *call, Action action, const json_t *args, GError **error);
