/* RFS's lists of plan items and of resources, as changes. A digest stands for a saved plan, since
   an execution plan expires with any deployment, and cannot move from a scratch stack. */
#pragma once

#include "workers/job.h"

/* The entries of changes.h, not yet masked: of the drifted items, or of the others. */
json_t *items_to_changes(const json_t *items, bool drifted, const GPtrArray *secrets);
/* An entry with `action` for each resource that exists. */
json_t *items_from_resources(const json_t *resources, const char *action);

/* These do not depend on RFS's order. Drift is left out: where it matters, it shows in the other
   items too. */
GBytes *items_digest(const json_t *items);
GBytes *items_digest_resources(const json_t *resources);
