/* Doctor's check of what jobs can reach over the network. It reads settings, and calls nothing. */
#pragma once

#include "service/call.h"

void network_check(const Call *call, json_t *checks);
