/* The parts of an answer that HTTP sends apart from its JSON. */
#pragma once

#include "support/json.h"

/* An answer may hold these keys: {name: value}, and a body that is not JSON, in base64. */
#define ANSWER_HEADERS "$headers"
#define ANSWER_CONTENT "$content"

json_t *answer_content(const void *data, size_t size, const char *media_type);
