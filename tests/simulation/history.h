/* A history is a seeded run of requests, decisions and faults, followed by a period without faults
   in which the fleet must converge. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Added to a seed, these leave actions out of the history. A test that keeps a seed names the
   actions that it was found with, since others would give it another history. */
enum {
    WITHOUT_LIMITS = 700000000,       /* of callers; nor restrictions that are aimed at a rollout */
    WITHOUT_RESTRICTIONS = 800000000, /* none of those, nor retries of jobs, nor hands-on repair */
    WITHOUT_MANIFESTS = 900000000     /* none of those, nor reviews, nor changes of guards */
};

/* Returns the promise that the history breaks, or 0. */
int history_run(guint64 seed);
/* Drops every step that the failure does not need, and returns a description of the rest. */
char *history_explain(guint64 seed);
