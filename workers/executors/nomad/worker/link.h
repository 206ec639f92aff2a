/* A worker's calls to the server. A link is {"url", "ca_file", "token", "key"}. */
#pragma once

#include "support/json.h"

/* One try. It fails as ERR_UNAVAILABLE if another may succeed, and else as ERR_DENIED. `body` may
   be NULL. */
json_t *link_call(const json_t *link, const char *verb, const json_t *body, int timeout_seconds,
                  GError **error);

/* When to stop trying. */
typedef struct {
    int seconds;
    int cancel_fd; /* once it is readable; may be -1 */
} Patience;

/* Tries at least once, and then with growing pauses. */
json_t *link_insist(const json_t *link, const char *verb, const json_t *body, Patience patience,
                    GError **error);
