/* Shows an operation as it runs: on a terminal, a live line per region; else a line per instance.
 */
#pragma once

#include "cli/output/print.h"

typedef struct {
    FILE *stream;
    bool live;
    int drawn_lines;
    gint64 start_time; /* of watching */
    int jobs_at_start; /* those that had ended by then; -1 until the first update */
} Progress;

Progress progress_new(FILE *stream);
/* Shows the tasks that finished since the last update, and the operation as it is now. */
void progress_update(Progress *progress, const json_t *operation, const json_t *finished_tasks);
/* Takes the live lines away, so that something else can be printed. */
void progress_erase(Progress *progress);
/* One line per region, to stay. */
void progress_print_regions(FILE *stream, const json_t *operation);
