/* Doctor's check of the `sso` section. It reads each issuer's discovery document and keys. */
#pragma once

#include "service/call.h"

void sign_on_check(const Call *call, json_t *checks);
