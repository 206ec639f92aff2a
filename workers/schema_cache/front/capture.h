/* Asks a provider for its schemas, to fill the cache. */
#pragma once

#include "support/error.h"

/* Runs `program`, and writes an entry (see layout.h) into `directory`. */
bool capture_schemas(const char *program, const char *directory, GError **error);
