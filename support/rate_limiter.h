/* A token bucket per key. Thread-safe. Times are monotonic microseconds. */
#pragma once

#include "support/error.h"

typedef struct RateLimiter RateLimiter;

RateLimiter *rate_limiter_new(double per_second, int burst);
void rate_limiter_free(RateLimiter *limiter);

/* Takes a token from the key's bucket and returns 0, or returns the seconds until one is free. */
int rate_limiter_take(RateLimiter *limiter, const char *key, gint64 now);
void rate_limiter_refill(RateLimiter *limiter, const char *key);
