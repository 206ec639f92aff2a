/* Named locks between processes. Closing the descriptor, or exiting, releases a lock. */
#pragma once

#include "support/files.h"

/* Creates `directory` if need be, and waits for the lock until `gave_up`. Returns -1 on failure. */
int file_lock_take(const char *directory, const char *name, bool (*gave_up)(void *data), void *data,
                   GError **error);
