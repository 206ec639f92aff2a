/* Which of a directory's or an archive's files belong to a template, and in what form. */
#pragma once

#include "support/bundle.h"

#include <sys/types.h>

/* Whether the path belongs to a tool, and not to the template. */
bool source_is_left_out(const char *path);
/* Adds a file to the bundle. Strips the BOM from a source file. */
bool source_add_file(Bundle *bundle, const char *path, GBytes *content, mode_t mode,
                     GError **error);
