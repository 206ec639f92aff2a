/* Doctor's checks of the encryption key and the continuous copy. */
#pragma once

#include "service/call.h"

void storage_checks_add(Call *call, json_t *checks);
