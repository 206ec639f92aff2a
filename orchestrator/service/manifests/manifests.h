/* Compares a manifest with the sets. The caller sends the steps itself, through the usual routes,
   so each has its own permissions, approval and audit entry. */
#pragma once

#include "service/manifests/manifest.h"

/* Checks the whole manifest, and changes nothing. Returns {"steps", "overrides"}; see steps.h. If
   `contents` is not NULL, it gets each set's review_content_of, in the order of their dependencies.
 */
json_t *manifest_plan(Call *call, const ManifestRequest *request, json_t *contents, GError **error);
