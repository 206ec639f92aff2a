/* Says whether a manifest is the one that a review was made of. Comments, line numbers, the files'
   places and the order of the sets make no difference. */
#pragma once

#include "model/review.h"
#include "service/manifests/comparison.h"

/* Returns keyed hashes, as {"template", "values", "rest"}. A manifest's contents map each set's
   name to one of these. */
json_t *review_content_of(const Comparison *comparison);
/* `manifest` is the manifest's name, and may be NULL. */
char *review_digest(const Call *call, const char *manifest, const json_t *contents);
/* Says how a manifest differs from the review's. */
char *review_describe_difference(const Review *review, const char *manifest,
                                 const json_t *contents);
