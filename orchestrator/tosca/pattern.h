/* An input's regular expression, in the dialect that tofu reads: RE2. */
#pragma once

#include "support/error.h"

typedef struct {
    char *source;
    bool must_match;
} PatternPart;

/* Splits `pattern` into tests that together mean the same. RE2 cannot look ahead, so each
   look-ahead after the opening '^' becomes its own test. Refuses anything else that RE2 lacks. */
GPtrArray *tosca_pattern_parse(const char *pattern, GError **error);
/* True only if `text` certainly fails. Long or non-ASCII text, and slow matches, are left to tofu.
 */
bool tosca_pattern_refuses(const GPtrArray *parts, const char *text);
