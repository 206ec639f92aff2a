/* Locks by name: threads that ask for the same key take turns. */
#pragma once

#include "support/error.h"

typedef struct NamedLocks NamedLocks;

NamedLocks *named_locks_new(void);
void named_locks_free(NamedLocks *locks);
/* Fails only if it has to wait, and `cancel_fd` (which may be -1) is readable. */
bool named_locks_take(NamedLocks *locks, const char *key, int cancel_fd, GError **error);
void named_locks_release(NamedLocks *locks, const char *key);
bool named_locks_is_taken(NamedLocks *locks, const char *key);
