/* Errors on the wire: {"error_code", "error_msg"} under an HTTP status. */
#pragma once

#include "support/json.h"

int api_error_status(const GError *error);
json_t *api_error_to_json(const GError *error);
void api_error_from_json(const json_t *body, GError **error);
