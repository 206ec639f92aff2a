/* A provenance in words. Nothing has checked it, so each view says whose word it is. */
#pragma once

#include "support/json.h"

#define PROVENANCE_CAVEAT "as stated by the caller"

/* Returns one line, such as "REPOSITORY at COMMIT, with uncommitted changes, from LINK", or NULL if
   nothing was stated. It does not include the caveat. */
char *provenance_text(const json_t *provenance);
/* Prints the "Source" field of a detail view, if anything was stated. */
void print_provenance_fields(const json_t *provenance);
/* Prints a line for each of a set's revisions that has a provenance. */
void print_revisions_provenance(const json_t *revisions);
/* Returns the provenance of the revision that an instance of a report has, or NULL. */
const json_t *provenance_in_report(const json_t *report, const json_t *instance);
