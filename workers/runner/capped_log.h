/* A job's output, as its runner writes it. */
#pragma once

#include "support/files.h"

/* Keeps the start and the end of an oversized output, since errors come last. Any of the start that
   a full disk refuses is held in memory, together with the end. */
typedef struct {
    Fd file;
    size_t head_limit;
    size_t tail_limit;
    size_t written;
    GString *tail;
    bool truncated;
} CappedLog;

void capped_log_append(CappedLog *log, const char *data, size_t size);
/* Writes the end of the output, waiting for disk space if need be. */
void capped_log_finish(CappedLog *log);
