/* Reads a template from the user's file system. */
#pragma once

#include "support/bundle.h"

/* `path` is a directory, a .zip, or one .tf or .tf.json file. Leaves out .git and .terraform,
   and refuses links that lead out of the template. */
Bundle *source_read(const char *path, GError **error);
