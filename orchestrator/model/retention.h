/* How much of a set's history is kept. */
#pragma once

#include <glib.h>

/* How many of the newest to keep; 0 keeps all. */
typedef struct {
    int operations; /* of each mode */
    int logs;       /* operations of each mode that keep their jobs' logs */
    int states;     /* of each stack */
    int revisions;  /* also the number of earlier inputs kept for each stack */
    int plans;      /* seconds for which a preview can be approved */
} Retention;

/* The time over which auto-deploy's max_destroy counts. Its deletions are kept for that long. */
#define CAP_PERIOD_MILLISECONDS ((gint64)24 * 3600 * 1000)
