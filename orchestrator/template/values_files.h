/* The files that tofu reads values from unasked: terraform.tfvars and *.auto.tfvars, and their JSON
   forms. Their values are a revision's weakest. Each is marked "from_file", so that the next
   template replaces it. */
#pragma once

#include "template/template.h"

/* Whether the file is one of values at all, also one that tofu reads only if it is asked to. */
bool values_files_is_one(const char *path);
/* Whether tofu reads a file of that name unasked. */
bool values_files_is_loaded(const char *name);
/* Returns the BundleFiles, weakest first. */
GPtrArray *values_files_list(const Bundle *files, const char *root);
/* Fills in the template's `file_values`. */
bool values_files_read(Template *template, GError **error);
/* Returns a copy of `values`, which may be NULL, with those of this template's files. */
json_t *values_files_apply(const json_t *values, const Template *template);
/* Refuses a file that still has a mask in place of a value that `values` would take from it. */
bool values_files_check(const json_t *values, GError **error);

/* Returns a copy in which every file of values has the sensitive ones masked. */
Bundle *values_files_masked(Bundle *files);
/* Undoes that for a template that was downloaded, and is now given again. */
Bundle *values_files_unmasked(Bundle *given, Bundle *earlier);
