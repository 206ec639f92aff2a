/* Sits between HTTP and dispatch. Authenticates a complete request, applies its sender's rate
   limit, and parses its query and body. */
#pragma once

#include "accounts/signing.h"
#include "home/home.h"

typedef struct {
    Home *home;
    RateLimiter *limiter;
    int closing_fd; /* readable once requests under way should give up */
} Gateway;

/* Returns {"status", "body"}, with "principal" if the sender is known. The caller sets `oversize`
   if it dropped the request's body. Thread-safe. */
json_t *gateway_answer(const Gateway *gateway, const WireRequest *wire, const char *address,
                       const GError *oversize);
/* The answer to a request for which there is no free connection. */
json_t *gateway_refuse_connection(void);
