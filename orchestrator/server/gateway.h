/* Between HTTP and dispatch: authenticates a whole request, holds its sender to the rate limit, and
   reads its query and body. */
#pragma once

#include "accounts/signing.h"
#include "home/home.h"

typedef struct {
    Home *home;
    json_t *document;
    RateLimiter *limiter;
    int closing_fd; /* readable once requests under way should give up */
} Gateway;

/* Returns {"status", "body"}, with "principal" if the sender is known. `oversize` is set if its
   body was dropped. Thread-safe. */
json_t *gateway_answer(const Gateway *gateway, const WireRequest *wire, const char *address,
                       const GError *oversize);
