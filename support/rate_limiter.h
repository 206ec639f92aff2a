/* A token bucket per key. Thread-safe. Times are monotonic microseconds. */
#pragma once

#include "support/error.h"

typedef struct RateLimiter RateLimiter;

RateLimiter *rate_limiter_new(double per_second, int burst);
void rate_limiter_free(RateLimiter *limiter);

/* Takes one from the key's bucket. Returns 0, or else the seconds until there is one. */
int rate_limiter_take(RateLimiter *limiter, const char *key, gint64 now);
void rate_limiter_refill(RateLimiter *limiter, const char *key);
