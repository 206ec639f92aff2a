/* Starts the previews of one set for a review. There are up to three: of the instances that it
   destroys, of those that it retains, and of all that it deploys or creates. */
#pragma once

#include "model/review.h"
#include "service/manifests/manifest.h"

/* `steps` are the set's own, and may be NULL. The sets that it depends on must have had their turn.
 */
bool review_start_previews(Call *call, const Review *review, const ManifestRequest *manifest,
                           const char *name, const json_t *steps, GError **error);
