/* Downloads what a request's URIs name, from the origins that the configuration allows. */
#pragma once

#include "home/config/config.h"

typedef struct {
    const char *field; /* names the URI in errors, since the URI itself may be a secret */
    size_t max_bytes;
    ErrorKind if_too_big;
    ErrorKind otherwise;
} FetchRules;

/* Every redirect is checked too. */
GBytes *fetch_uri(const Config *config, const char *uri, FetchRules rules, GError **error);

/* An origin is SCHEME://HOST[:PORT], where the host may hold * and the port may be one. */
bool fetch_is_allowed(const GPtrArray *origins, const char *uri);
