/* A history is a seeded run of requests, decisions and faults, followed by a period without faults
   in which the fleet must converge. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Added to a seed, this leaves reviews and changes of guards out of the history. A test that keeps
   a seed names the actions that it was found with, since others would give it another history. */
enum {
    WITHOUT_MANIFESTS = 900000000
};

/* Returns the promise that the history breaks, or 0. */
int history_run(guint64 seed);
/* Drops every step that the failure does not need, and returns a description of the rest. */
char *history_explain(guint64 seed);
