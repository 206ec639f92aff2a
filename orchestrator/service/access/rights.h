/* Whether whoever started an operation could still ask for it. */
#pragma once

#include "service/call.h"

/* As EngineSettings.check_rights. A key's or user's permissions never change, so only its
   revocation and its account's status are in question. */
bool rights_check(void *home, Store *store, Org *org, const StackSet *set, const json_t *actor,
                  const char *account_id, GError **error);
