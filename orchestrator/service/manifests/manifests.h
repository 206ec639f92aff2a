/* Compares a manifest with the sets. The caller sends the steps itself, through the usual routes,
   so each has its own permissions, approval and audit entry. */
#pragma once

#include "service/manifests/manifest.h"

/* Checks the whole manifest, and changes nothing. Returns {"steps"}; see steps.h. */
json_t *manifest_service_plan(Call *call, const ManifestRequest *request, GError **error);
