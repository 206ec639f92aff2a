/* Answers that sum up a whole set or operation, and stay small or compact for any fleet. */
#pragma once

#include "service/call.h"

/* The set, with as much of its health and its operations as the caller may see. */
json_t *view_set_health(Call *call, const StackSet *set);
/* Without its targets, which can be long. */
json_t *view_operation_briefly(Call *call, const StackSet *set, const Operation *operation);
/* A character for each account and region. The accounts are left out if `known_layout`, which may
   be NULL, is still their digest. */
json_t *view_heat_map(Call *call, const StackSet *set, const char *known_layout, const char *cause);
/* When its tasks ran, and why those that did not complete did not. */
json_t *view_breakdown(Call *call, const StackSet *set, const Operation *operation);
