/* Tries all that a rollout will need, and deploys nothing. Both return {"ok", "checks"}. */
#pragma once

#include "service/call.h"

json_t *doctor_check_home(Call *call, const json_t *args, GError **error);
json_t *doctor_check_set(Call *call, const json_t *args, GError **error);
