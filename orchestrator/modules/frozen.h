/* What a frozen template says about its modules, and when the next template keeps them. */
#pragma once

#include "template/template.h"

/* Returns the files without their fetched modules, private copies and records of calls. */
Bundle *frozen_own_files(const Bundle *files);
/* Two templates have the same digest if they differ only in what Stackfan added or took out. */
char *frozen_own_digest(const Bundle *files);
/* While this digest stays the same, a template keeps its modules. It passes over .tfvars and .md
   files, and covers the modules that lie at an absolute path. */
char *frozen_code_digest(const Bundle *files);
/* Whether two whole templates, with their modules, differ only in such files. */
bool frozen_same_code(const Bundle *a, const Bundle *b);
/* Returns the own files of `given`, with the fetched modules of a template of the same code. */
Bundle *frozen_with_modules_of(const Bundle *given, const Bundle *earlier, GError **error);
/* A short digest of the files below `directory`, for a package that has no commit. */
char *frozen_checksum(const Bundle *files, const char *directory);

/* The values that a revision would have, given the last one's and a patch. Both may be NULL. */
json_t *frozen_values(const json_t *base, const json_t *patch, const Template *template,
                      GError **error);
/* Returns the first variable of `source_values` (see Template) that `values` gives otherwise, or
 * NULL. */
const char *frozen_changed_variable(const json_t *source_values, const json_t *values);

/* Returns [{"name", "source"}], with any "version", "commit" and "checksum", sorted by name.
   `files` need hold only the records. */
json_t *frozen_modules(const Bundle *files);
/* Returns the {"source", "version", "commit"} of a template that was fetched, or else NULL. */
json_t *frozen_origin(const Bundle *files);
/* Formats a module or an origin for people, as "SOURCE VERSION (commit 0123abcd4567)". */
char *frozen_describe(const json_t *item);
