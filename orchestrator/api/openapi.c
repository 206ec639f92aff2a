#include "api/openapi.h"

#include "api/validation.h"
#include "schema/schema.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

json_t *openapi_load(void)
{
    json_t *document = json_loads(SCHEMA_OPENAPI[0].text, 0, NULL);
    g_assert(document);
    return document;
}

/* The path's parameters if it fits `pattern`, else NULL. */
static json_t *match_path(const char *pattern, char **segments)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "/", -1);
    if (g_strv_length(parts) != g_strv_length(segments))
        return NULL;
    g_autoptr(json_t) values = json_object();
    for (guint i = 0; parts[i]; i++) {
        if (parts[i][0] != '{') {
            if (!g_str_equal(parts[i], segments[i]))
                return NULL;
            continue;
        }
        g_autofree char *name = g_strndup(parts[i] + 1, strlen(parts[i]) - 2);
        g_autofree char *value = g_uri_unescape_string(segments[i], NULL);
        json_put_text(values, name, value);
    }
    return g_steal_pointer(&values);
}

/* Parameters arrive as text; one that is not of its schema's type stays text, and is refused. */
static json_t *typed_parameter(json_t *text, const json_t *schema)
{
    const char *type = json_text_or(schema, "type", "string");
    const char *given = json_string_value(text);
    gint64 number = 0;
    bool flag = false;
    if (given && g_str_equal(type, "integer") &&
        g_ascii_string_to_signed(given, 10, G_MININT64, G_MAXINT64, &number, NULL))
        return json_integer(number);
    if (given && g_str_equal(type, "boolean") && text_parse_bool(given, &flag))
        return json_boolean(flag);
    return json_incref(text);
}

/* Moves each declared parameter from `given` to `args`. */
static bool take_parameters(const json_t *document, const json_t *operation, json_t *given,
                            json_t *args, GError **error)
{
    JSON_EACH (reference, json_field(operation, "parameters")) {
        const json_t *parameter = validation_resolve(document, reference);
        const char *name = json_text(parameter, "name");
        const json_t *schema = json_field(parameter, "schema");
        if (!json_field(given, name)) {
            if (json_flag(parameter, "required"))
                return fail(error, ERR_INVALID, "%s is missing", name);
            continue;
        }
        json_object_set_new(args, name, typed_parameter(json_field(given, name), schema));
        json_object_del(given, name);
        if (!validation_check(document, schema, json_field(args, name), name, error))
            return false;
    }
    JSON_EACH_FIELD (name, value, given)
        return fail(error, ERR_INVALID, "unknown parameter '%s'", name);
    return true;
}

static bool take_body(const json_t *document, const json_t *operation, json_t *body, json_t *args,
                      GError **error)
{
    const json_t *content = json_field(json_field(operation, "requestBody"), "content");
    const json_t *schema = json_field(json_field(content, "application/json"), "schema");
    if (!schema)
        return true;
    if (!validation_check(document, schema, body, NULL, error))
        return false;
    JSON_EACH_FIELD (name, value, body)
        if (!json_is_null(value))
            json_object_set(args, name, value);
    return true;
}

bool openapi_route(const json_t *document, const json_t *request, Route *route, GError **error)
{
    enum {
        MAX_SEGMENTS = 16
    };
    const char *path = json_text_or(request, "path", "");
    g_autofree char *method = g_ascii_strdown(json_text_or(request, "method", ""), -1);
    g_auto(GStrv) segments = g_strsplit(path, "/", MAX_SEGMENTS);
    JSON_EACH_FIELD (pattern, methods, json_field(document, "paths")) {
        const json_t *operation = json_field(methods, method);
        g_autoptr(json_t) given = operation ? match_path(pattern, segments) : NULL;
        if (!given)
            continue;
        json_object_update_missing(given, json_field(request, "query"));
        g_autoptr(json_t) args = json_object();
        if (!take_parameters(document, operation, given, args, error) ||
            !take_body(document, operation, json_field(request, "body"), args, error))
            return false;
        const char *status =
            json_object_iter_key(json_object_iter(json_field(operation, "responses")));
        *route = (Route){json_text(operation, "operationId"), (int)strtol(status, NULL, 10),
                         g_steal_pointer(&args)};
        return true;
    }
    return fail(error, ERR_NOT_FOUND, "there is no route %s %.200s",
                json_text_or(request, "method", ""), path);
}
