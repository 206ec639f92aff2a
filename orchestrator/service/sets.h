/* Creating, changing and deleting stack sets. None of these deploys anything. */
#pragma once

#include "service/call.h"

/* Whether the caller may create a set of this permission model. */
bool set_service_check_creator(const Call *call, const json_t *args, GError **error);
/* Returns {"stack_set_id"}. */
json_t *set_service_create(Call *call, const json_t *args, GError **error);
bool set_service_update(Call *call, const json_t *args, GError **error);
bool set_service_delete(Call *call, const json_t *args, GError **error);
