/* The source of the organization. Thread-safe. */
#pragma once

#include "accounts/org.h"

typedef struct Directory Directory;

/* `management_id` may be NULL if the file names it. */
Directory *directory_new_file(const char *path, const char *management_id);
void directory_free(Directory *directory);

/* The organization as it is now: the file is read again when it has changed. */
Org *directory_read(Directory *directory, GError **error);
/* The same, but falls back on the last good reading. A half-saved file must not keep anyone from
   watching or stopping a rollout. */
Org *directory_read_or_last(Directory *directory, GError **error);
