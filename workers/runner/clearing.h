/* Removes what a template's programs wrote. They must have ended. It follows no link, and no depth
   or permission keeps anything from it. */
#pragma once

#include "support/json.h"

/* Empties the directory `name` in `parent`, except for the paths that `keep` lists as "NAME/FILE".
   One of those that is a directory is emptied too. `keep` may be NULL. */
void clearing_empty(const char *parent, const char *name, const json_t *keep);
