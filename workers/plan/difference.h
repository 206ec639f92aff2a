/* Compares a value before and after, down to the leaves that differ. */
#pragma once

#include "support/json.h"

/* Any field may be NULL. The last three mirror the value's shape, with true where they apply. */
typedef struct {
    json_t *before;
    json_t *after;
    const json_t *unknown; /* marks the parts of `after` that are not known yet */
    const json_t *before_sensitive;
    const json_t *after_sensitive;
} Difference;

/* Adds the differing leaves to a changes.h entry, named below `name`, which may be "". `forcing`
   (may be NULL) lists the paths that force a replacement, each as a list of keys and indexes. */
void difference_list(json_t *entry, const char *name, Difference difference, const json_t *forcing);

/* Adds the sensitive strings, and the distinctive numbers and keys among them, to `secrets`. */
void difference_collect_secrets(Difference difference, GPtrArray *secrets);
