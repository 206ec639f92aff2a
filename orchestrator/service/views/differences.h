/* How two versions of something differ, as a list of {"field", "before", "after"}. A side that has
   no value is left out, and secrets are masked. Each function returns a new list. */
#pragma once

#include "service/sets/draft.h"

/* Compares two objects that hold no secrets. Either may be NULL. */
json_t *differences_of_fields(const json_t *before, const json_t *after);
/* The field is a file's path, and the values are short digests. Fetched modules are left out, and
 * so are files of values, whose digests could give a secret away. */
json_t *differences_of_own_files(const Draft *before, const Draft *after);
/* Compares the engines, providers and modules. */
json_t *differences_of_versions(const Draft *before, const Draft *after);
/* Compares the variables, rules and dependencies. `before` is NULL for a new set. */
json_t *differences_of_values(const Org *org, const Draft *before, const Draft *after);
/* Each side is masked by its own template. */
json_t *differences_of_overrides(const json_t *before, const Template *old_template,
                                 const json_t *after, const Template *new_template);
/* Formats one difference as "FIELD: BEFORE -> AFTER", with long values cut. */
char *difference_text(const json_t *difference);
/* The same with nothing cut. A setting has no plan, so this text is all that its reader sees. */
char *difference_whole_text(const json_t *difference);
