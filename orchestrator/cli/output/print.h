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

/* Whether `stream` is a terminal that supports cursor movement. */
bool print_is_terminal(FILE *stream);

G_GNUC_PRINTF(2, 3) void print(FILE *stream, const char *format, ...);
/* The style shows only on a terminal, and not under NO_COLOR. */
G_GNUC_PRINTF(3, 4) void print_styled(FILE *stream, Style style, const char *format, ...);
/* Prints each line of `text`, indented by `spaces`. */
void print_indented(FILE *stream, int spaces, const char *text);
/* Prints one "Label:  value" line of a detail view, or nothing if `value` is NULL or empty. */
void print_field(const char *label, const char *value);
/* Prints an object's "name = value" lines under a heading, or nothing if the object is empty. */
void print_values(const char *heading, const json_t *values);
/* Prints a cell to stdout, followed by a comma or the line end. NULL prints an empty cell. */
void print_csv_cell(const char *text, bool is_last);
void print_json(const json_t *document);

/* Formats an operation's or a set's preferences as the options that would give them. */
char *preferences_text(const json_t *preferences);
/* Joins a list of strings with commas. */
char *list_text(const json_t *strings);
/* Returns the style for a status or a task's result. */
Style style_for(const char *status);
/* Returns a string unchanged, and any other value as JSON. */
char *value_text(const json_t *value);
/* Formats an API time as local time, to the second. */
char *time_text(const char *time);
/* Returns "ID (name)" for an object with stack_domain_id and account_name. */
char *account_text(const json_t *object);
/* Quotes `word` for a shell, if it needs quoting. */
char *shell_word(const char *word);
