/* Running again what an operation left undone, with that operation's own inputs. */
#pragma once

#include "service/call.h"

/* Returns the new operation's id. */
char *retry_service_start(Call *call, const json_t *args, GError **error);
