/* HCL's literal values, to and from JSON. */
#pragma once

#include "support/json.h"

/* Returns the value of a quoted string, number, bool or null, or of a tuple or object of those.
   Returns NULL for any other expression, for a number that JSON would round, and for more than
   MAX_HCL_ITEMS values. */
json_t *hcl_literal(const char *expression);

/* Returns a one-line literal that evaluates to `value`. Text such as "${" is escaped. */
char *hcl_render(const json_t *value);

/* Returns the text of a heredoc, or of a quoted string that is not a literal, with interpolations
   left as written. Returns NULL for any other expression. */
char *hcl_template_text(const char *expression);
