/* Proves that policy hooks can run, by running one. */
#pragma once

#include "service/call.h"

/* A hook's sandbox has no network, so it can fail to start where a template's does not. */
void hook_check(const Call *call, json_t *checks);
