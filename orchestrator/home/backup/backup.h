/* Copies a home into one file. It needs no lock, so operations may run meanwhile. */
#pragma once

#include "support/json.h"

/* Returns {"file", "bytes", "key_file", "unfinished_operations", "left_out"}. Replacing a file that
   is not a backup needs `consent`. */
json_t *backup_write(const char *home, const char *file, bool consent, GError **error);
