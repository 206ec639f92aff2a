/* Whether whoever started an operation could still ask for it. */
#pragma once

#include "service/call.h"

/* As EngineSettings.check_rights. It goes by today's grants, and by where the account is now. */
bool rights_check(void *home, Store *store, Org *org, const StackSet *set, const json_t *actor,
                  const char *account_id, GError **error);
