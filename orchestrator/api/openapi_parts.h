/* The parts of schema/openapi.json. Each is parsed on first use, and kept for all threads. */
#pragma once

#include "support/json.h"

/* `name` is a path's pattern, or the text of a "$ref". Borrowed. */
const json_t *openapi_part(const char *name);
/* Follows a "$ref"; any other node is returned as it is. */
const json_t *openapi_resolve(const json_t *node);
