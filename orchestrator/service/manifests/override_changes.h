/* How a set's overrides differ from those that a manifest lists. */
#pragma once

#include "service/manifests/comparison.h"

/* Returns a line for each change, with the first instances that get it, and secrets masked. Each
   starts with a line break. Returns "" if there is none, or the manifest leaves the overrides
   alone. `arrivals` are the Selected that may have no instance yet. */
char *manifest_override_changes(const Comparison *comparison, const GPtrArray *arrivals);
