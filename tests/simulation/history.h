/* One history: a seeded run of requests, decisions and faults, and then a calm in which the fleet
   must converge. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the promise that the history breaks, or 0. */
int history_run(guint64 seed);
/* Drops every step that the failure does not need, and tells the rest. */
char *history_explain(guint64 seed);
