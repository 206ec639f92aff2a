/* Tofu's CLI configuration that runs providers from given directories, and hashes none of them.
   Overrides are a JSON object of {source address: directory}. */
#pragma once

#include "support/json.h"

char *overrides_format(const json_t *overrides);
/* Reads back a file that holds what overrides_format returned. */
json_t *overrides_read(const char *path, GError **error);

/* Returns the file that tofu would run for the provider `address` in `package`, or NULL. */
char *overrides_executable(const char *address, const char *package);
