/* Conveniences for jansson. Getters accept NULL and treat a null field as absent. */
#pragma once

#include "support/error.h"
#include "support/json_numbers.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Iterates over a JSON array, declaring `json_t *item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): item is a name, not an expression */
#define JSON_EACH(item, array)                                                                     \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (json_t *item = NULL; (item = json_array_get(array, item##_index)); item##_index++)

/* Iterates over a JSON object, declaring `const char *key` and `json_t *value`. */
#define JSON_EACH_FIELD(key, value, object)                                                        \
    for (const char *key = ""; key; key = NULL)                                                    \
        for (json_t *value = NULL, *value##_once = json_true(); value##_once; value##_once = NULL) \
            json_object_foreach ((json_t *)(object), key, value)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These getters return borrowed values. */
json_t *json_field(const json_t *object, const char *key);
const char *json_text(const json_t *object, const char *key);
const char *json_text_or(const json_t *object, const char *key, const char *fallback);
gint64 json_int(const json_t *object, const char *key);
bool json_flag(const json_t *object, const char *key);
/* `keys` ends with NULL. */
bool json_has_any(const json_t *object, const char *const *keys);

/* Whether `value` is a string, and not a long number. */
bool json_is_text(const json_t *value);

/* Sets a text field, repairing invalid UTF-8. Does nothing if `text` is NULL. */
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_int(json_t *object, const char *key, gint64 value);

json_t *json_from_strings(const GPtrArray *strings);
GPtrArray *json_to_strings(const json_t *array);
/* Adds every string found in `value`, at any depth, to `strings`. */
void json_collect_strings(const json_t *value, GPtrArray *strings);

/* Groups objects by their text at `key`, as {text: [object, ...]} in order of first appearance. */
json_t *json_group_by(const json_t *objects, const char *key);

/* Encodes any value, with fractions as short as they were typed. Free with g_free. */
char *json_encode(const json_t *value, size_t flags);
/* Returns a string's text without quotes, and any other value encoded as JSON. */
char *json_display(const json_t *value);
/* `text` as a JSON string, quotes included. */
char *json_quote(const char *text);
/* Like json_loadb, but numbers stay as written; see json_numbers.h. All JSON that can hold a
   template's values is read with this or json_decode_exactly. */
json_t *json_parse(const char *text, size_t size, size_t flags);
/* Decodes a user's JSON text. The error has `name` and the line, but none of the text. */
json_t *json_decode(const char *text, size_t flags, const char *name, GError **error);

/* A decoded value takes up to 80 times the size of its text, so a limit on bytes is not enough. */
typedef struct {
    int values;
    int depth;
} JsonLimits;
/* Like json_decode, but with `limits` in place of MAX_JSON_VALUES and MAX_NESTING. */
json_t *json_decode_within(const char *text, size_t flags, JsonLimits limits, const char *name,
                           GError **error);
/* Like json_decode_within, but numbers stay as written. */
json_t *json_decode_exactly(const char *text, size_t flags, JsonLimits limits, const char *name,
                            GError **error);
/* Counts `value` and all the values nested in it. */
size_t json_count(const json_t *value);
