/* Watches a directory that another process fills, and says when that process must be ended. */
#pragma once

#include "support/error.h"

typedef struct SizeWatch SizeWatch;

/* Borrows `directory`. `cancel_fd` may be -1. */
SizeWatch *size_watch_start(const char *directory, guint64 limit, int cancel_fd);
/* Becomes readable once the directory is past the limit, or `cancel_fd` is readable. */
int size_watch_fd(const SizeWatch *watch);
bool size_watch_exceeded(const SizeWatch *watch);
void size_watch_free(SizeWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SizeWatch, size_watch_free)
