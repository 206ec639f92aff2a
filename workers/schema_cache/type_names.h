/* The resource types that a job might use. This is a set of all the words in its configuration,
   with no regard to syntax, so that no kind of block, present or future, can be overlooked. */
#pragma once

#include "support/error.h"

GHashTable *type_names_new(void);
/* Adds the words of HCL or JSON, reading escapes as a string would. Returns false, with the set
   incomplete, once it has more than MAX_TYPE_WORDS. */
bool type_names_scan(GHashTable *names, const char *text, size_t size);
/* Whether `name` is certain not to be in any text that was scanned. */
bool type_names_rule_out(GHashTable *names, const char *name, size_t size);
/* Returns a text that scans as the same set. */
char *type_names_format(GHashTable *names);
