/* The steps of a manifest, held to a review if the request names one. */
#pragma once

#include "service/manifests/manifest.h"

/* Returns what manifest_plan does. With a review, each step that starts a rollout names it, and the
   answer also has "review_id" and the review's "unfinished" rollouts. */
json_t *review_service_list_steps(Call *call, const ManifestRequest *request, GError **error);
