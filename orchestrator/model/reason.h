/* The reason that a person gives for a request, and the header that carries it. */
#pragma once

#include "support/error.h"

#define REASON_HEADER "X-Stackfan-Reason"
#define REASON_HEADER_KEY "x-stackfan-reason" /* in a request's "headers" */

/* Refuses a text that is too long, or is not UTF-8. */
bool reason_check(const char *reason, GError **error);
char *reason_to_header(const char *reason);
/* Returns NULL with no error if `header` is NULL or blank. */
char *reason_from_header(const char *header, GError **error);
