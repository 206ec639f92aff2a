/* Hashes what a plan does not show, so that instances can be compared. These functions are pure.
   A CHANGES_DIGEST has a pair of hashes for each subset of the instance's own words, or one pair if
   none of them occurs. The first hash is of the whole item, and the second of its hidden part. */
#pragma once

#include "model/own_words.h"

/* Replaces each CHANGES_ORIGINAL with a CHANGES_DIGEST, in place. Long values get one too. */
void digests_put(json_t *changes, const json_t *instance);

/* Returns the hash of the whole item, or NULL if it has none. */
const char *digest_of(const json_t *item, OwnWords words);
/* Whether a hash depends on the instance's own words. */
bool digest_has_own_words(const json_t *item);
/* Whether `item` has a hidden part that differs from the other's, in more than own words. */
bool digests_differ_in_hidden_part(const json_t *item, const json_t *other);
