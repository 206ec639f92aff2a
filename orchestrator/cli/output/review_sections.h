/* The sections that say what a review's manifest would do, the most serious first. */
#pragma once

#include "cli/output/outline.h"

/* `review` must outlive the outline. */
void review_add_sections(Outline *outline, const json_t *review, bool diff);
/* Adds a phrase such as "deletes 2 sets" to `parts` for each kind of removal that the review has.
 */
void review_name_removals(GPtrArray *parts, const json_t *review);
