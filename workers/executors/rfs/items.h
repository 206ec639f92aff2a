/* Converts RFS's lists of plan items and of resources to changes. A digest serves as the saved
   plan, since an execution plan expires with any deployment and cannot leave a scratch stack. */
#pragma once

#include "workers/job.h"

/* Returns unmasked changes.h entries for the items whose "drifted" flag equals `drifted`. */
json_t *items_to_changes(const json_t *items, bool drifted, const GPtrArray *secrets);
/* Returns an entry with `action` for each resource that exists. */
json_t *items_from_resources(const json_t *resources, const char *action);

/* The digests do not depend on RFS's order. They leave out drifted items, since drift that matters
   also shows in the other items. */
GBytes *items_digest(const json_t *items);
GBytes *items_digest_resources(const json_t *resources);
