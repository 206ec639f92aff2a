/* Checks that the engines which sets and revisions use are still there, and still the same. */
#pragma once

#include "service/call.h"

/* Checks every set and stack if `set` is NULL. Adds nothing if all is well. */
void engine_use_check(const Call *call, const StackSet *set, json_t *checks);
