/* Text as people type and read it. Returned strings belong to the caller. */
#pragma once

#include "support/error.h"

/* A shorter secret is not masked. */
#define SHORTEST_SECRET 4
#define TEXT_MASK "<sensitive>"

/* Decodes UTF-8, dropping any BOM and converting line ends to LF. `name` is for the error. */
char *text_decode(GBytes *bytes, const char *name, GError **error);
char *text_read_file(const char *path, size_t limit, GError **error);

/* Makes text safe for a terminal: escapes control and direction characters, but keeps newlines. */
char *text_printable(const char *text);
/* Terminal columns that one line takes. */
int text_width(const char *text);
/* Shortens `text` in place to at most `limit` bytes, marking the cut. */
void text_truncate(char *text, size_t limit);

/* " Did you mean 'x'?" for the candidate nearest to `word`, or "" when none is near. */
char *text_suggest(const char *word, const GPtrArray *candidates);

/* Replaces each secret with TEXT_MASK. Secrets under four bytes would mask ordinary words and
   are left alone. */
char *text_redact(const char *text, const GPtrArray *secrets);

/* Returns `text` as tofu writes it between the quotes of a key in an address. */
char *text_hcl_escaped(const char *text);

/* Reads "90", "90s", "15m", "6h" or "2d" as seconds. */
bool text_parse_duration(const char *text, int *seconds, GError **error);
/* The same, with another limit than a week. */
bool text_parse_days(const char *text, int most_days, int *seconds, GError **error);
/* Formats a duration as "45s", "3m05s" or "2h10m". */
char *text_duration(gint64 seconds);
/* Returns it exactly, as text_parse_days reads it: "30d", "62h" or "90s". */
char *text_typed_duration(gint64 seconds);
/* Reads true/false, yes/no, on/off or 1/0 in any letter case. */
bool text_parse_bool(const char *text, bool *value);

/* "s" unless `count` is 1. */
const char *text_plural(gint64 count);

const char *text_or(const char *text, const char *fallback);

/* Returns the first group of `pattern` in `text`, or NULL if it does not match. */
char *text_capture(const char *pattern, GRegexCompileFlags flags, const char *text);
