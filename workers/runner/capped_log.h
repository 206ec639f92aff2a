/* A job's output, as its runner writes it. */
#pragma once

#include "support/files.h"

/* The start and the end of a flood are kept, since errors come last. What a full disk refuses
   of the start waits in memory, with the end. */
typedef struct {
    Fd file;
    size_t head_limit;
    size_t tail_limit;
    size_t written;
    GString *tail;
    bool truncated;
} CappedLog;

void capped_log_append(CappedLog *log, const char *data, size_t size);
/* Writes the end, waiting for room if need be. */
void capped_log_finish(CappedLog *log);
