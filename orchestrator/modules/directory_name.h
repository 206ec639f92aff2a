/* Templates that use the name of their own directory, as in basename(path.cwd). Resources are often
   named after it, so it must never change unasked. */
#pragma once

#include "support/bundle.h"

/* How many names at the end of the root module's path the template uses. */
int directory_name_levels(const Bundle *files);

/* A root module at the top of its files has a fixed name, and any other has its own. Returns
   `given` laid out so that it has the same kind of name as `earlier`, or fails if that cannot be
   done. */
Bundle *directory_name_keep(Bundle *given, const Bundle *earlier, GError **error);
/* Returns `given` with its root module at the top, or as it is if it has files outside that. */
Bundle *directory_name_drop(Bundle *given);
