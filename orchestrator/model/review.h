/* A review: the steps that a manifest would take, and real plans for them. The plans belong to
   previews that name the review. */
#pragma once

#include "model/records.h"

typedef struct {
    Id id;
    char *uuid;
    char *owner_id;
    bool of_organization; /* all of its sets are SERVICE_MANAGED */
    char *manifest;       /* the manifest's name; may be NULL */
    char *digest;         /* keyed; equal for manifests of the same content */
    json_t *contents;     /* see service/reviews/content.h */
    json_t *plan;         /* {"steps", "overrides", "sets"}, without the steps' bodies */
    char *requester;
    char *reason;
    json_t *provenance;
    gint64 create_time;
} Review;

void review_free(Review *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Review, review_free)

/* Returns the settings that decide how the set's instances are planned, and the set's name. */
json_t *review_settings_of(const StackSet *set);
/* Gives a stored set the settings that the operation plans under, if it has any. */
void review_settings_apply(StackSet *set, const Operation *operation);

/* Whether each of `changes` is also in `shown`, with the same attributes and values. Only an update
   may have fewer attributes. Both have their digests. */
bool review_shows(const json_t *shown, const json_t *changes);
