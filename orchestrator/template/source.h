/* Reads a template from where a user keeps it. */
#pragma once

#include "support/bundle.h"

#include <sys/types.h>

/* `path` is a directory, a .zip, or one .tf or .tf.json file. Leaves out .git and .terraform,
   and refuses links that lead out of the template. */
Bundle *source_read(const char *path, GError **error);

/* Whether the path belongs to a tool, and not to the template. */
bool source_is_left_out(const char *path);
/* Adds a file, less the BOM of a source file. */
bool source_add_file(Bundle *bundle, const char *path, GBytes *content, mode_t mode,
                     GError **error);
