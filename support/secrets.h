/* The forms in which a secret can turn up in a program's output. Each function adds to a list of
   strings. */
#pragma once

#include <glib.h>

/* Adds each line of `text` separately, since output is masked one line at a time. */
void secrets_add_lines(GPtrArray *secrets, const char *text);
/* Adds the lines of `text`, and its common encodings. */
void secrets_add_text(GPtrArray *secrets, const char *text);
