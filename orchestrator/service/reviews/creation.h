/* Makes a review: it stores a manifest's steps, and starts a preview of each rollout among them. No
   set changes. */
#pragma once

#include "service/manifests/manifest.h"

/* Returns {"review_id"}. */
json_t *review_service_create(Call *call, const ManifestRequest *request, GError **error);
