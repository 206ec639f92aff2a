/* Reviews. A review is found only once it is ready. */
#pragma once

#include "model/review.h"
#include "store/store.h"

/* Whose reviews a caller sees. */
typedef struct {
    const char *owner_id;
    bool only_of_organization;
} ReviewReader;

void reviews_insert(Store *store, Review *review);
void reviews_mark_ready(Store *store, Id review_id);

/* At most two whose uuid starts with `prefix`. */
GPtrArray *reviews_match(Store *store, ReviewReader reader, const char *prefix);
/* The newest whose planning ran to its end. With `digest`, it has that one, and a review with an
   unfinished rollout comes first. Without, it is of the named manifest, or of an unnamed one if
   `manifest` is NULL. */
Review *reviews_newest(Store *store, ReviewReader reader, const char *digest, const char *manifest);
GPtrArray *reviews_list(Store *store, ReviewReader reader, Page page);

/* Deletes the owner's reviews from before `time`, except the `keep` newest and those in use. */
void reviews_prune(Store *store, const char *owner_id, int keep, gint64 time);
