/* A parsed command line. Options may stand anywhere in it. */
#pragma once

#include "cli/options/flags.h"
#include "support/error.h"
#include "support/json.h"

typedef struct {
    Flag flag;
    const char *value;
} Option;

/* Borrows from argv. */
typedef struct {
    GPtrArray *words;    /* the command's name, then its operands */
    GArray *options;     /* in order */
    const char *unknown; /* the first unknown option; its error depends on the command */
    GError *problem;     /* the first other mistake */
} Arguments;

/* Always parses to the end, so that --json and --help count even after a mistake. */
Arguments arguments_parse(const char *const *argv);
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* Returns NULL if `index` is past the last word. */
const char *arguments_word(const Arguments *arguments, guint index);
bool arguments_has(const Arguments *arguments, Flag flag);
bool arguments_has_any(const Arguments *arguments, FlagSet flags);
/* Returns the first given option that is neither global nor in `allowed`, or FLAG_NONE. */
Flag arguments_first_outside(const Arguments *arguments, FlagSet allowed);
/* The last value, or NULL. */
const char *arguments_value(const Arguments *arguments, Flag flag);
/* Returns all the flag's values whole, or NULL if it is absent. */
json_t *arguments_texts(const Arguments *arguments, Flag flag);
/* Returns all the flag's values, split at commas. Refuses an empty value. */
GPtrArray *arguments_list(const Arguments *arguments, Flag flag, GError **error);
/* Fails if both flags are given. */
bool arguments_exclude(const Arguments *arguments, Flag one, Flag other, GError **error);
/* Finds the value among `names` (NULL-terminated), in any letter case. Leaves *choice alone if the
   flag is absent. */
bool arguments_choice(const Arguments *arguments, Flag flag, const char *const *names,
                      const char **choice, GError **error);
