/* Finds the attributes that tell groups apart which have the same action on the same resource. */
#pragma once

#include "support/json.h"

/* Counts a group's changes in `tally`, which is an object. They are its first instance's, and must
   still have their digests and whole values. */
void distinctions_count(json_t *tally, const json_t *instance, json_t *changes);
/* Sets "distinguishes" on each counted attribute that another such group lacks, or has with another
   value. */
void distinctions_mark(json_t *tally);
