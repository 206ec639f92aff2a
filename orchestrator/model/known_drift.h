/* Sorts a drift check's findings into those that count, and those that are to be ignored. */
#pragma once

#include "model/restriction.h"

/* `rules` are the restrictions of the kind RESTRICTION_KNOWN_DRIFT that apply. Returns the findings
   that count, and appends the others to `known`. One resource can be in both. */
json_t *known_drift_sort_out(const json_t *findings, const GPtrArray *rules, json_t *known);
