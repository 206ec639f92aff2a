/* Cuts a finished view down to what its caller may see. Each does nothing for a caller with no
   limits. A new field that names or counts places needs a line here. */
#pragma once

#include "service/call.h"

/* Whether some of the operation's tasks are out of the caller's sight. */
bool trimming_is_partial(Call *call, const StackSet *set, const Operation *operation);

void trim_operation(Call *call, const StackSet *set, const Operation *operation, json_t *view);
/* For a set's own view, and for its line in a list. */
void trim_set(Call *call, const StackSet *set, json_t *view);
/* `set` is the restriction's own, or NULL. */
void trim_restriction(const Call *call, const StackSet *set, json_t *view);
void trim_organization(const Call *call, json_t *view);
