/* Which tasks are skipped for how their instances stand. */
#pragma once

#include "model/records.h"

/* Why the task must be skipped, or NULL. `instance` is NULL if there is none. `inactivity` is the
   cause for an account that is out of reach, or NULL. A deletion has no cause there if there is
   nothing to destroy. */
const char *skip_cause(const Operation *operation, const Task *task, const Instance *instance,
                       const char *inactivity);
/* Whether the account's move, since the request, has taken the task's ground away. `coverage` is
   how the account stands now. */
bool skip_for_move(const Operation *operation, const Task *task, unsigned coverage);
/* Whether a later request has changed the instance, and this one must yield to it. */
bool skip_as_superseded(const Operation *operation, const Task *task, const Instance *instance);
/* Whether the first of these HistorySteps would take the stack, which has had the others, back past
   a template that moved, forgot or imported resources. */
bool skip_as_reshaped(const GPtrArray *templates);
const char *skip_reason(const char *cause);
