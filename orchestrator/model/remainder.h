/* Judges the plan that is made after an approved one has been applied in part. */
#pragma once

#include "support/json.h"

/* Whether `planned` only does what `approved` still had to do. Both are lists of changes, as in a
   JobResult, and were planned from the same inputs. */
bool plan_is_remainder(const json_t *planned, const json_t *approved);
