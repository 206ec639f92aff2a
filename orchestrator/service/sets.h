/* Creating, changing and deleting stack sets. None of these deploys anything. */
#pragma once

#include "service/call.h"

StackSet *set_service_create(Call *call, const json_t *args, GError **error);
bool set_service_update(Call *call, const json_t *args, GError **error);
bool set_service_delete(Call *call, const json_t *args, GError **error);
