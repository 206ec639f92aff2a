#include "support/json.h"

#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

json_t *json_field(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *json_text_or(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_text(object, key);
    return text ? text : fallback;
}

gint64 json_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool json_is_text(const json_t *value)
{
    return json_is_string(value) && !json_is_long_number(value);
}

static json_t *valid_string(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    g_autofree char *mended = g_utf8_make_valid(text, -1);
    return json_string(mended);
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, valid_string(text));
}

void json_put_int(json_t *object, const char *key, gint64 value)
{
    json_object_set_new(object, key, json_integer(value));
}

json_t *json_from_strings(const GPtrArray *strings)
{
    json_t *array = json_array();
    FOR_EACH (const char, text, strings)
        json_array_append_new(array, valid_string(text));
    return array;
}

GPtrArray *json_to_strings(const json_t *array)
{
    GPtrArray *strings = strings_new();
    json_collect_strings(array, strings);
    return strings;
}

void json_collect_strings(const json_t *value, GPtrArray *strings)
{
    if (json_is_text(value))
        strings_add(strings, json_string_value(value));
    JSON_EACH (item, value)
        json_collect_strings(item, strings);
    JSON_EACH_FIELD (key, item, value)
        json_collect_strings(item, strings);
}

json_t *json_group_by(const json_t *objects, const char *key)
{
    json_t *groups = json_object();
    JSON_EACH (object, objects) {
        const char *value = json_text_or(object, key, "");
        if (!json_field(groups, value))
            json_object_set_new(groups, value, json_array());
        json_array_append(json_field(groups, value), object);
    }
    return groups;
}

/* Whether 15 digits keep every fraction in `value` exact. With jansson's 17, 0.1 prints as
   0.10000000000000001. */
static bool fits_15_digits(const json_t *value)
{
    if (json_is_real(value)) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(digits, sizeof digits, "%.15g", json_real_value(value));
        return g_ascii_strtod(digits, NULL) == json_real_value(value);
    }
    JSON_EACH (item, value)
        if (!fits_15_digits(item))
            return false;
    JSON_EACH_FIELD (key, item, value)
        if (!fits_15_digits(item))
            return false;
    return true;
}

char *json_encode(const json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_ENCODE_ANY |
                                       JSON_REAL_PRECISION(fits_15_digits(value) ? 15 : 17));
    if (text)
        json_numbers_unmark(text);
    return text;
}

json_t *json_parse(const char *text, size_t size, size_t flags)
{
    g_autofree char *marked = json_numbers_mark(text, size);
    return marked ? json_loads(marked, flags, NULL) : json_loadb(text, size, flags, NULL);
}

char *json_quote(const char *text)
{
    g_autoptr(json_t) string = valid_string(text);
    return json_encode(string, 0);
}

size_t json_count(const json_t *value)
{
    size_t count = value != NULL;
    JSON_EACH (item, value)
        count += json_count(item);
    JSON_EACH_FIELD (key, item, value)
        count += json_count(item);
    return count;
}

/* Given a string's opening quote, returns its closing quote, or else the text's last byte. */
static const char *end_of_string(const char *at)
{
    while (at[1] && *++at != '"')
        at += *at == '\\' && at[1];
    return at;
}

/* Checks depth and the number of values without decoding. Syntax is left to jansson. */
static bool check_limits(const char *text, JsonLimits limits, const char *name, GError **error)
{
    int values = 1;
    int depth = 0;
    bool opened = false;
    for (const char *at = text; *at && depth >= 0; at++) {
        if (g_ascii_isspace(*at))
            continue;
        bool closes = *at == ']' || *at == '}';
        values += *at == ',' || (opened && !closes);
        opened = *at == '[' || *at == '{';
        depth += opened - closes;
        if (*at == '"')
            at = end_of_string(at);
        if (depth > limits.depth)
            return fail(error, ERR_INVALID, "%s is nested deeper than the limit of %d levels", name,
                        limits.depth);
        if (values > limits.values)
            return fail(error, ERR_INVALID, "%s has more than the limit of %d values", name,
                        limits.values);
    }
    return true;
}

json_t *json_decode(const char *text, size_t flags, const char *name, GError **error)
{
    return json_decode_within(text, flags, (JsonLimits){MAX_JSON_VALUES, MAX_NESTING}, name, error);
}

json_t *json_decode_within(const char *text, size_t flags, JsonLimits limits, const char *name,
                           GError **error)
{
    if (!check_limits(text, limits, name, error))
        return NULL;
    json_error_t problem;
    json_t *value = json_loads(text, flags, &problem);
    if (value)
        return value;
    if (json_error_code(&problem) == json_error_numeric_overflow)
        return fail_null(error, ERR_INVALID,
                         "%s:%d: a number is too long for JSON; put it in quotes", name,
                         problem.line);
    /* What follows "near" is the input itself, which may be a secret. */
    char *excerpt = strstr(problem.text, " near '");
    if (excerpt)
        *excerpt = '\0';
    return fail_null(error, ERR_INVALID, "%s:%d: not valid JSON at column %d: %s", name,
                     problem.line, problem.column, problem.text);
}

json_t *json_decode_exactly(const char *text, size_t flags, JsonLimits limits, const char *name,
                            GError **error)
{
    if (!check_limits(text, limits, name, error))
        return NULL;
    json_t *value = json_parse(text, strlen(text), flags);
    /* The text is decoded again only for the error. */
    return value ? value : json_decode_within(text, flags, limits, name, error);
}

char *json_display(const json_t *value)
{
    return json_is_text(value) ? g_strdup(json_string_value(value))
                               : json_encode(value, JSON_COMPACT);
}

bool json_has_any(const json_t *object, const char *const *keys)
{
    while (*keys && !json_field(object, *keys))
        keys++;
    return *keys != NULL;
}
