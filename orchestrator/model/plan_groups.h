/* Groups plans by their shape: their addresses, actions and attributes' names. Values do not part a
   group, but are listed as variants. docs/reference/changes.md describes the result. */
#pragma once

#include "support/json.h"

/* Returns the changes of the instance at `index`, with their digests. Each is read twice, so that a
   fleet's plans need not be in memory together. */
typedef json_t *(*ChangesReader)(size_t index, void *data);

/* Returns [{"destructive", "instances", "changes", "output_changes"}]: the destructive groups
   first, then the largest. Variants may take `room` bytes in all; those that do not fit are
   shortened. */
json_t *plan_groups(const json_t *instances, ChangesReader read, void *data, size_t room);
