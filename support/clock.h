/* Wall-clock times, as Unix milliseconds, and monotonic deadlines. */
#pragma once

#include <glib.h>

gint64 now_ms(void);
/* Returns the monotonic time, in microseconds, that is `seconds` from now. */
gint64 deadline_in(gint64 seconds);
/* Parses RFC 3339, as UTC if the text names no zone. Returns 0 if `text` is NULL or invalid. */
gint64 clock_parse(const char *text);
/* Parses a date, or a date and a time with or without seconds and a zone. A date stands for its
   start or, with `to_end`, for its end. Returns NULL if the text is neither. */
GDateTime *clock_parse_typed(const char *text, GTimeZone *zone, gboolean to_end);
