/* What instances have in common, once their own account, region and generated ids are set aside.
   Pure. */
#pragma once

#include "model/records.h"

/* Equal for failures that are alike. */
char *failure_cause(const Task *task, const char *reason);

/* Equal for lists of changes that are alike; NULL for an empty one. It can hold their values. */
char *changes_shape(const Task *task, const json_t *changes);
/* Whether they delete or replace anything. */
bool changes_are_destructive(const json_t *changes);
