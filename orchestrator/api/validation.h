/* Checks a value against the part of JSON Schema that schema/openapi.json uses. */
#pragma once

#include "support/json.h"

/* `field` names the value in errors; NULL is the request's body. Errors quote no value but an
   enum's, since others may be secrets. */
bool validation_check(const json_t *schema, const json_t *value, const char *field, GError **error);
