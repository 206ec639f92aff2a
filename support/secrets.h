/* The forms in which a secret can turn up in a program's output. */
#pragma once

#include <glib.h>

/* Adds each line of `text` separately, since output is masked one line at a time. */
void secrets_add_lines(GPtrArray *secrets, const char *text);
/* Adds the lines of `text`, and its common encodings. */
void secrets_add_text(GPtrArray *secrets, const char *text);
/* Returns a copy of `secrets`, plus their escaped forms in JSON and in HCL. */
GPtrArray *secrets_with_escaped(const GPtrArray *secrets);
