/* Where a request's files came from, as its caller states, and the header that carries it. It is a
   JSON object of the API's Provenance, and is never changed once it is shared. */
#pragma once

#include "support/json.h"

#define PROVENANCE_HEADER "X-Stackfan-Provenance"
#define PROVENANCE_HEADER_KEY "x-stackfan-provenance" /* in a request's "headers" */

enum {
    MAX_PROVENANCE_TEXT_BYTES = 512,
    MAX_PROVENANCE_HEADER_BYTES = 6144
};

/* Returns a remote's address with no user, password, query or ".git". Returns NULL for a local
   path, and for an address whose credentials cannot be told from the rest. */
char *provenance_clean_address(const char *address);
/* Sets "repository", "commit" or "pull_request", or refuses the text. No error repeats the text,
   which may hold a credential. */
bool provenance_put(json_t *provenance, const char *key, const char *text, GError **error);
/* Returns a new reference, with that link if it had none. Either may be NULL. */
json_t *provenance_with_link(json_t *provenance, const char *pull_request);

char *provenance_to_header(const json_t *provenance);
/* Returns NULL with no error if `header` is NULL or states nothing. */
json_t *provenance_from_header(const char *header, GError **error);
