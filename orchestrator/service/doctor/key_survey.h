/* Fetches the keys of many places at once, as their jobs would. */
#pragma once

#include "service/call.h"

/* Gets each place's index, in order, with its keys or else the problem. Returning false ends the
 * survey. */
typedef bool (*KeyVisitor)(guint index, const Credentials *keys, const GError *problem, void *data);

/* Blocks, and ends early if the client gives up or after `seconds`, unless that is 0. `places`
   holds Place values; with the region "", only the agency is tried. Keys fetched before the call
   began do not count. The home must have credentials, and the caller must have passed
   call_check_reach for each account. */
void key_survey(const Call *call, const StackSet *set, KeyUse use, const GArray *places,
                int seconds, KeyVisitor visit, void *data);
