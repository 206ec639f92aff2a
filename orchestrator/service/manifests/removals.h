/* Which sets a manifest drops, and where each removal goes among its steps. */
#pragma once

#include "service/manifests/manifest.h"

/* Returns the whole plan: the withdrawals, the renames, the removals, and then `steps`. Otherwise a
   resource that passes from one set to another would be made by the one and then destroyed by the
   other. Only a dropped set that a remaining one has yet to let go of comes last.

   `removals` maps the stored name of each of the manifest's sets to the steps that remove its
   instances. `new_sets` is as for manifest_suggest_rename. */
json_t *manifest_add_removals(Call *call, const ManifestRequest *manifest,
                              const json_t *withdrawals, const json_t *removals,
                              const json_t *steps, const json_t *new_sets, GError **error);
