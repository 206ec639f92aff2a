/* Decides which tasks are skipped because of the state of their instances or accounts. */
#pragma once

#include "model/records.h"

/* Returns why the task must be skipped, or NULL. `instance` may be NULL. `inactivity` is the cause
   for an inactive account, or NULL; it does not skip a deletion with nothing to destroy. */
const char *skip_cause(const Operation *operation, const Task *task, const Instance *instance,
                       const char *inactivity);
/* Whether the account has moved since the request, so that the task no longer applies. `coverage`
   holds the account's present COVERED_ bits. */
bool skip_for_move(const Operation *operation, const Task *task, unsigned coverage);
/* Whether a later request has changed the instance, and this one must yield to it. */
bool skip_as_superseded(const Operation *operation, const Task *task, const Instance *instance);
/* Whether deploying the first HistoryStep would take the stack back past a template that moved,
   forgot or imported resources. The other steps are the stack's history. */
bool skip_as_reshaped(const GPtrArray *templates);
const char *skip_reason(const char *cause);
