/* Conveniences for GPtrArray, and for lists and sets of strings. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Iterates over a GPtrArray that holds no NULL, declaring `Type *item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Type and item are names, not expressions */
#define FOR_EACH(Type, item, array)                                                                \
    for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                    \
        for (Type *item = NULL;                                                                    \
             item##_index < (array)->len && (item = g_ptr_array_index(array, item##_index));       \
             item##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An array that frees its items with `free_item`. */
#define list_new(free_item) g_ptr_array_new_with_free_func((GDestroyNotify)(free_item))

/* A randomly keyed hash for tables of users' strings. Collisions under g_str_hash are easy to make,
   and would turn each lookup into a linear search. */
guint string_hash(gconstpointer text);
/* A table with borrowed string keys and borrowed values. */
GHashTable *index_new(void);

/* A list that owns its strings. The functions below copy what they are given. */
GPtrArray *strings_new(void);
GPtrArray *strings_copy(const GPtrArray *strings);
void strings_add(GPtrArray *strings, const char *text);
void strings_add_once(GPtrArray *strings, const char *text);
bool strings_contain(const GPtrArray *strings, const char *text);
void strings_sort(GPtrArray *strings);
char *strings_join(const GPtrArray *strings, const char *separator);
/* A set that borrows the list's strings. */
GHashTable *strings_index(const GPtrArray *strings);

/* Frees *field and stores a copy of `text`, which may be NULL or *field itself. */
void string_replace(char **field, const char *text);
