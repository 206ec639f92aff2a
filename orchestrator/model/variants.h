/* Compares the values that a group's instances have for one attribute. These functions are pure. */
#pragma once

#include "model/own_words.h"

/* Returns the part of an attribute that is compared. For a change, that is what it does not show.
 */
json_t *variants_value_of(const json_t *attribute);

/* Returns a text that is equal for attributes or values that are equal but for `words`. */
char *variants_key(const json_t *instance, OwnWords words, const json_t *value);

/* Says on `shown`, the first instance's attribute or change, how `values` differ. There is one
   value for each of `instances`. `room` is how many bytes the answer's variants may still take. */
void variants_describe(json_t *shown, const json_t *instances, const GPtrArray *values,
                       size_t *room);
