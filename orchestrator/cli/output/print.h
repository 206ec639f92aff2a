/* Output for people. Everything passes through text_printable, since most of it came from users. */
#pragma once

#include "support/json.h"

#include <stdio.h>

typedef enum {
    PLAIN,
    BOLD,
    DIM,
    GREEN,
    YELLOW,
    RED,
} Style;

/* A terminal that can take cursor movement. */
bool print_is_terminal(FILE *stream);

G_GNUC_PRINTF(2, 3) void print(FILE *stream, const char *format, ...);
/* The style shows only on a terminal, and not under NO_COLOR. */
G_GNUC_PRINTF(3, 4) void print_styled(FILE *stream, Style style, const char *format, ...);
/* Each line of `text`, indented. */
void print_indented(FILE *stream, int spaces, const char *text);
/* One "Label:  value" line of a detail view. NULL or empty prints nothing. */
void print_field(const char *label, const char *value);
/* An object's "name = value" lines under a heading, if it has any. */
void print_values(const char *heading, const json_t *values);
/* To stdout, with the separator or the line end. NULL is empty. */
void print_csv_cell(const char *text, bool is_last);
void print_json(const json_t *document);

/* An operation's or a set's preferences, as the options that would give them. */
char *preferences_text(const json_t *preferences);
/* A list of strings, separated by commas. */
char *list_text(const json_t *strings);
/* For a status or a task's result. */
Style style_for(const char *status);
/* A string as it is; anything else as JSON. */
char *value_text(const json_t *value);
/* An API time as local time, to the second. */
char *time_text(const char *time);
/* "ID (name)" for an object with stack_domain_id and account_name. */
char *account_text(const json_t *object);
/* `word` as a shell would need it. */
char *shell_word(const char *word);
