/* Removes the files that a template's programs wrote; the programs must have ended. Removal follows
   no links, and works at any depth and with any permissions. */
#pragma once

#include "support/json.h"

/* Empties the directory `name` in `parent`, except for the paths that `keep` lists as "NAME/PATH".
   A kept path that is a directory is emptied too. Its parents stay only if they are
   directories, so no link leads to it afterwards. `keep` may be NULL. */
void clearing_empty(const char *parent, const char *name, const json_t *keep);
