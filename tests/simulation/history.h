/* A history is a seeded run of requests, decisions and faults, followed by a period without faults
   in which the fleet must converge. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the promise that the history breaks, or 0. */
int history_run(guint64 seed);
/* Drops every step that the failure does not need, and returns a description of the rest. */
char *history_explain(guint64 seed);
