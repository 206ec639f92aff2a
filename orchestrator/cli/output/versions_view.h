/* Prints the versions of a revision's engine, providers, modules and template. */
#pragma once

#include "support/json.h"

/* `owner` is a set's or a stack's view. */
void versions_print(const json_t *owner);
/* Says which values come from the template's files, and what Stackfan set aside. */
void versions_print_notes(const json_t *owner);
/* Prints what each revision changed, and all that the oldest one has. */
void versions_print_history(const json_t *revisions);
/* Returns a line for each change. */
char *versions_changes_text(const json_t *changes);
