/* The three requests that apply a template. */
#pragma once

#include "service/call.h"

/* `action` is ACTION_CREATE, ACTION_UPDATE or ACTION_DEPLOY. Returns the operation's id. */
char *deployment_service_start(Call *call, Action action, const json_t *args, GError **error);
