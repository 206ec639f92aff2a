/* Which sets a manifest drops, and where each removal goes among its steps. */
#pragma once

#include "service/call.h"

/* Returns the whole plan: the removals, and then `steps`. Otherwise a resource that passes from one
   set to another would be made by the one and then destroyed by the other. Only a dropped set that
   a remaining one has yet to let go of comes last.

   `manifest` is its name, or NULL. `wanted` maps the name of each of its sets to what it says of
   it, and `removals` to the steps that remove its instances. */
json_t *manifest_add_removals(Call *call, const char *manifest, const json_t *wanted,
                              const json_t *removals, const json_t *steps, GError **error);
