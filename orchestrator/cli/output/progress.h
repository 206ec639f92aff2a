/* Shows an operation as it runs: on a terminal, a live line per region; else a line per instance.
 */
#pragma once

#include "cli/output/print.h"

typedef struct {
    FILE *stream;
    bool live;
    int drawn_lines;
    gint64 start_time; /* when watching began */
    int jobs_at_start; /* jobs that had ended by start_time; -1 until the first update */
} Progress;

Progress progress_new(FILE *stream);
/* Shows the tasks that finished since the last update, and the operation as it is now. */
void progress_update(Progress *progress, const json_t *operation, const json_t *finished_tasks);
/* Erases the live lines, so that something else can be printed. */
void progress_erase(Progress *progress);
/* Prints one line per region, which progress_erase does not erase. */
void progress_print_regions(FILE *stream, const json_t *operation);
