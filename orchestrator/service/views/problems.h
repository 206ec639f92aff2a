/* Groups the places of a set that need attention, by state and cause. */
#pragma once

#include "service/reports/set_counts.h"

/* Whether the facts have that state, and it needs someone's attention. */
bool problem_holds(const Facts *facts, InstanceState state);
/* Returns the schema's Problems, gravest first. A place is in one for each state that it has. */
json_t *view_problems(SetCounts *counts);
