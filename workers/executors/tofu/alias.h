/* Without the sandbox, a job reaches its directory through a link that is named after its place. Go
   programs take their working directory from PWD, so path.cwd is the same in each of its jobs. */
#pragma once

#include <glib.h>

/* Returns a new link in `parent` to the job's `directory`. Returns NULL if another job of that
   place is using the link, or if it cannot be made. */
char *alias_take(const char *parent, const char *place, const char *directory);
/* Removes the link `alias`, which may be NULL, if it still leads to `directory`. */
void alias_release(const char *alias, const char *directory);
