/* Edits to a manifest that would remove or duplicate instances, and look like mistakes. */
#pragma once

#include "service/manifests/comparison.h"

/* Whether the texts differ by one added, dropped or changed character, or one swap of neighbours.
 */
bool slip_lies_between(const char *one, const char *other);

/* Refuses a new region that is one slip away from a region in which instances are removed, unless
   the set's dropped_regions has that one, or only the regions' numbers differ. */
bool manifest_check_region_slips(const Comparison *comparison, GError **error);

/* Returns what manifest_suggest_rename needs to know of a new set's template. */
char *manifest_template_mark(const Template *template);
/* Returns a step's detail, which starts with a line break, if one of the new sets seems to be the
   dropped one under another name; or else "". `new_sets` maps their names to their marks. */
char *manifest_suggest_rename(Call *call, const StackSet *dropped, const json_t *new_sets);
/* Returns such a detail for a new set, if a set outside the manifest was created with its name. */
char *manifest_note_earlier_name(Call *call, const char *name);
