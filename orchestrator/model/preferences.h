/* Operation preferences. Requests and records hold them as RFS's JSON object. */
#pragma once

#include "support/json.h"

typedef struct {
    int value;
    bool is_percentage;
} Amount;

/* What the scheduler needs, with the defaults filled in. */
typedef struct {
    Amount max_concurrent;
    Amount tolerance;
    bool soft;
    bool parallel_regions;
} Preferences;

/* Refuses preferences that contradict each other. `given` may be NULL. */
bool preferences_check(const json_t *given, GError **error);

/* Returns a new object with `given` laid over `base`; either may be NULL. A count and a percentage
   replace each other, and so do a region order and parallel regions. */
json_t *preferences_merge(const json_t *base, const json_t *given);
/* RFS's defaults. */
json_t *preferences_defaults(void);

Preferences preferences_read(const json_t *object);

/* Returns the preferences of a read-only operation: all tasks run at once, whatever fails. */
Preferences preferences_unbounded(void);

/* Refuses a region order in `given` that does not list exactly `regions`. */
bool preferences_check_order(const json_t *given, const GPtrArray *regions, GError **error);
/* `regions` in the order to deploy: first those that the region order names, then the rest. */
GPtrArray *preferences_order_regions(const json_t *object, const GPtrArray *regions);
