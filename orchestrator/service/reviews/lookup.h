/* Finds the reviews that a caller may see. */
#pragma once

#include "model/page.h"
#include "model/review.h"
#include "service/call.h"

typedef struct {
    const char *id; /* an id, or the start of one */
} ReviewRef;

Review *review_find(Call *call, const char *id, GError **error);
/* The same, but refuses one whose planning has not ended. */
Review *review_find_planned(Call *call, const char *id, GError **error);
/* See reviews_newest in store/reviews.h. */
Review *review_find_newest(Call *call, const char *digest, const char *manifest);
GPtrArray *review_find_page(Call *call, Page page);
