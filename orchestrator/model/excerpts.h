/* Cuts long values for a group, around where they differ. These functions are pure. */
#pragma once

#include "support/json.h"

/* Cuts the "before" and "after" of `values` around where they differ from each other. */
void excerpt_alone(json_t *values);
/* Cuts a variant around where it first differs from `other`, in more than own words. Returns
   whether they also differ in a part that is cut. */
bool excerpt_beside(json_t *variant, const json_t *other);
