/* What the caller can do now. Each answer comes from the checks of the request itself. */
#pragma once

#include "service/call.h"

/* For stop, resume, retry, approve and reject. It may read every task, so lists leave it out. */
json_t *view_operation_actions(Call *call, const StackSet *set, const Operation *operation);
/* For check_drift, repair and promote. It reads no instance. */
json_t *view_set_actions(Call *call, const StackSet *set);
