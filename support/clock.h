/* Wall-clock times, as Unix milliseconds. */
#pragma once

#include <glib.h>

gint64 now_ms(void);
/* Parses RFC 3339, as UTC if the text names no zone. Returns 0 if `text` is NULL or invalid. */
gint64 clock_parse(const char *text);
