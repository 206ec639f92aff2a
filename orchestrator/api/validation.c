#include "api/validation.h"

#include "api/openapi_parts.h"
#include "support/list.h"

#include <string.h>

typedef struct {
    const char *least;
    const char *most;
    const char *verb;
    const char *unit;
    ErrorKind if_low;
    ErrorKind if_high;
} Bounds;

static bool check_bounds(const json_t *schema, Bounds bounds, gint64 actual, const char *field,
                         GError **error)
{
    bool low = json_field(schema, bounds.least) && actual < json_int(schema, bounds.least);
    bool high = json_field(schema, bounds.most) && actual > json_int(schema, bounds.most);
    return (!low && !high) || fail(error, low ? bounds.if_low : bounds.if_high,
                                   "%s must %s at %s %" G_GINT64_FORMAT "%s", field, bounds.verb,
                                   low ? "least" : "most",
                                   json_int(schema, low ? bounds.least : bounds.most), bounds.unit);
}

static bool check_string(const json_t *schema, const json_t *value, const char *field,
                         GError **error)
{
    const char *text = json_string_value(value);
    if (!text || strlen(text) != json_string_length(value))
        return fail(error, ERR_WRONG_TYPE, "%s must be text", field);
    g_autoptr(GPtrArray) choices = json_to_strings(json_field(schema, "enum"));
    if (choices->len && !strings_contain(choices, text)) {
        g_autofree char *all = strings_join(choices, ", ");
        return fail(error, ERR_BAD_ENUM, "%s must be one of %s; not '%.80s'", field, all, text);
    }
    const char *pattern = json_text(schema, "pattern");
    if (pattern && *text && !g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, ERR_INVALID, "%s must match %s", field, pattern);
    return check_bounds(schema,
                        (Bounds){"minLength", "maxLength", "have", " character(s)",
                                 *text ? ERR_TOO_SHORT : ERR_EMPTY, ERR_TOO_LONG},
                        g_utf8_strlen(text, -1), field, error);
}

static bool check_array(const json_t *schema, const json_t *value, const char *field,
                        GError **error)
{
    if (!json_is_array(value))
        return fail(error, ERR_WRONG_TYPE, "%s must be a list", field);
    if (!check_bounds(
            schema,
            (Bounds){"minItems", "maxItems", "have", " item(s)", ERR_BAD_ARRAY, ERR_BAD_ARRAY},
            (gint64)json_array_size(value), field, error))
        return false;
    JSON_EACH (item, value) {
        g_autofree char *name = g_strdup_printf("%s[%zu]", field, item_index);
        if (!validation_check(json_field(schema, "items"), item, name, error))
            return false;
    }
    return true;
}

static bool check_object(const json_t *schema, const json_t *value, const char *field,
                         GError **error)
{
    if (!json_is_object(value))
        return fail(error, ERR_WRONG_TYPE, "%s must be an object", field ? field : "the body");
    g_autofree char *prefix = field ? g_strconcat(field, ".", NULL) : g_strdup("");
    JSON_EACH (required, json_field(schema, "required"))
        if (!json_field(value, json_string_value(required)))
            return fail(error, ERR_MISSING, "%s%s is missing", prefix, json_string_value(required));
    JSON_EACH_FIELD (key, member, value) {
        if (json_is_null(member))
            continue;
        const json_t *known = json_field(json_field(schema, "properties"), key);
        const json_t *member_schema = known ? known : json_field(schema, "additionalProperties");
        g_autofree char *name = g_strconcat(prefix, key, NULL);
        if (!json_is_object(member_schema))
            return fail(error, ERR_UNKNOWN_FIELD, "unknown field '%.200s'", name);
        if (!validation_check(member_schema, member, name, error))
            return false;
    }
    return true;
}

/* The innermost object that says which file and line it came from starts the message with that. */
static bool blame_origin(const json_t *object, const char *field, GError **error)
{
    const char *origin = json_text(object, "origin");
    if (origin && field && error && g_str_has_prefix((*error)->message, field))
        g_prefix_error(error, "%.200s: ", origin);
    return false;
}

bool validation_check(const json_t *schema, const json_t *value, const char *field, GError **error)
{
    schema = openapi_resolve(schema);
    const char *type = json_text(schema, "type");
    if (g_str_equal(type, "object"))
        return check_object(schema, value, field, error) || blame_origin(value, field, error);
    if (g_str_equal(type, "array"))
        return check_array(schema, value, field, error);
    if (g_str_equal(type, "string"))
        return check_string(schema, value, field, error);
    if (g_str_equal(type, "boolean"))
        return json_is_boolean(value) ||
               fail(error, ERR_WRONG_TYPE, "%s must be true or false", field);
    if (!json_is_integer(value))
        return fail(error, ERR_NOT_INTEGER, "%s must be a whole number", field);
    return check_bounds(schema, (Bounds){"minimum", "maximum", "be", "", ERR_INVALID, ERR_INVALID},
                        json_integer_value(value), field, error);
}
