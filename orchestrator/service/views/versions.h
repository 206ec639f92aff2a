/* The versions that a revision runs with: of its engine, providers, modules and template. */
#pragma once

#include "service/sets/draft.h"

/* Returns the API's Versions. `files` need hold only the records; see bundles_get_records. */
json_t *versions_of(const Revision *revision, const Bundle *files);
json_t *versions_of_stored(Store *store, const Revision *revision);
/* Compares two Versions, as differences.h does. */
json_t *versions_compare(const json_t *before, const json_t *after);
/* Returns one difference as "provider hashicorp/random: 3.8.1 -> 3.9.0". */
char *versions_describe_change(const json_t *difference);

/* Adds what a client needs to tell whether its template is the same, and the draft's Versions. */
void versions_put_details(json_t *view, const Draft *draft);
