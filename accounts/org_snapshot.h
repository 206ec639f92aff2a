/* The organization in its stored form, and the difference between two readings. */
#pragma once

#include "accounts/org.h"

/* The snapshot holds everything except `read_time`. */
json_t *org_to_snapshot(const Org *org);
Org *org_from_snapshot(const json_t *snapshot, GError **error);

/* [{"kind", "id", "name", "change", "from", "to"}], as docs/reference/clouds.md describes. */
json_t *org_changes(const Org *before, const Org *after);
