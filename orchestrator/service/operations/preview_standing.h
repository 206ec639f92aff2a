/* Whether plans still await approval. */
#pragma once

#include "service/call.h"

/* Why approving the operation would no longer apply what was planned, or NULL. Only an open preview
   and an operation that is held for approval can have lapsed. */
char *operation_lapse(Call *call, const StackSet *set, const Operation *operation);
/* Whether the preview is open, changes something, and has not lapsed. */
bool preview_awaits_approval(Call *call, const StackSet *set, const Operation *preview);
