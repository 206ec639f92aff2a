/* Copies a home into one file. Operations may run meanwhile, and only a rotation of the key waits.
 */
#pragma once

#include "support/json.h"

/* Returns {"file", "bytes", "key_file", "key_id", "unfinished_operations", "left_out"}. Replacing a
   file that is not a backup needs `consent`. */
json_t *backup_write(const char *home, const char *file, bool consent, GError **error);
