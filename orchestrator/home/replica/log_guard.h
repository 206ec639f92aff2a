/* Keeps the write-ahead log from starting afresh until Litestream has read all of it.

   Litestream 0.5.10 does not always notice when that has happened. It misses a commit that comes in
   the middle of its own checkpoint, or before one of ours while it is not running. Its copy then
   has pages of different times, and nothing reports that. */
#pragma once

#include "support/error.h"

typedef struct LogGuard LogGuard;

/* Make it before the process writes, and free it after. The database must exist. */
LogGuard *log_guard_new(const char *database, const char *socket, GError **error);
void log_guard_free(LogGuard *guard);

/* Lets Litestream make a checkpoint, while this process's writers wait. Call it every few seconds.
 */
void log_guard_yield(LogGuard *guard, int cancel_fd);
