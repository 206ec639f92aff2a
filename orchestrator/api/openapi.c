#include "api/openapi.h"

#include "api/openapi_parts.h"
#include "api/validation.h"
#include "schema/schema.h"
#include "support/list.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

json_t *openapi_load(void)
{
    json_t *document = json_loads(SCHEMA_OPENAPI[0].text, 0, NULL);
    g_assert(document);
    return document;
}

static bool is_path(const EmbeddedFile *part)
{
    return *part->name == '/';
}

/* The path's parameters if it fits `pattern`, else NULL. Sets *has_slash if it fits only with a
 * slash in the last one. */
static json_t *match_path(const char *pattern, char **segments, bool *has_slash)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "/", -1);
    guint count = g_strv_length(parts);
    *has_slash = g_strv_length(segments) == count + 1;
    if (count != g_strv_length(segments) && !*has_slash)
        return NULL;
    g_autoptr(json_t) values = json_object();
    for (guint i = 0; parts[i]; i++) {
        if (parts[i][0] != '{') {
            if (!g_str_equal(parts[i], segments[i]))
                return NULL;
            continue;
        }
        g_autofree char *name = g_strndup(parts[i] + 1, strlen(parts[i]) - 2);
        g_autofree char *escaped =
            parts[i + 1] ? g_strdup(segments[i]) : g_strjoinv("/", segments + i);
        g_autofree char *value = g_uri_unescape_string(escaped, NULL);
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
    if (g_str_equal(type, "array")) {
        g_autoptr(GPtrArray) repeats = json_to_strings(text);
        g_autofree char *joined = strings_join(repeats, ",");
        g_auto(GStrv) items = g_strsplit(joined, ",", -1);
        json_t *array = json_array();
        for (char **item = items; *item; item++)
            json_array_append_new(array, json_string(*item));
        return array;
    }
    if (given && g_str_equal(type, "integer") &&
        g_ascii_string_to_signed(given, 10, G_MININT64, G_MAXINT64, &number, NULL))
        return json_integer(number);
    if (given && g_str_equal(type, "boolean") && text_parse_bool(given, &flag))
        return json_boolean(flag);
    return json_incref(text);
}

static bool take_parameters(const json_t *request, const Route *route, GError **error)
{
    g_autoptr(json_t) unread = json_object();
    JSON_EACH_FIELD (name, value,
                     json_flag(route->operation, "x-query-in-body") ? json_field(request, "body")
                                                                    : NULL)
        if (!json_is_null(value))
            json_object_set(unread, name, value);
    json_object_update(unread, json_field(request, "query"));
    JSON_EACH (reference, json_field(route->operation, "parameters")) {
        const json_t *parameter = openapi_resolve(reference);
        const char *name = json_text(parameter, "name");
        const char *place = json_text(parameter, "in");
        const json_t *schema = json_field(parameter, "schema");
        g_autofree char *lower = g_ascii_strdown(name, -1);
        json_t *given = g_str_equal(place, "header")
                            ? json_field(json_field(request, "headers"), lower)
                            : json_field(g_str_equal(place, "path") ? route->args : unread, name);
        if (!given && json_flag(parameter, "required"))
            return fail(error, ERR_MISSING, "the %s parameter %s is missing", place, name);
        if (!given)
            continue;
        json_object_set_new(route->args, name, typed_parameter(given, schema));
        if (g_str_equal(place, "query"))
            json_object_del(unread, name);
        if (!validation_check(schema, json_field(route->args, name), name, error))
            return false;
    }
    JSON_EACH_FIELD (name, value, unread)
        return fail(error, ERR_UNKNOWN_FIELD, "unknown parameter '%.200s'", name);
    return true;
}

static bool take_body(const json_t *request, const Route *route, GError **error)
{
    const json_t *content = json_field(json_field(route->operation, "requestBody"), "content");
    const json_t *schema = json_field(json_field(content, "application/json"), "schema");
    const json_t *body = json_field(request, "body");
    if (!schema)
        return true;
    if (!body)
        return !json_flag(json_field(route->operation, "requestBody"), "required") ||
               fail(error, ERR_NO_BODY, "the request needs a JSON body");
    if (!validation_check(schema, body, NULL, error))
        return false;
    JSON_EACH_FIELD (name, value, body)
        if (!json_is_null(value))
            json_object_set(route->args, name, value);
    return true;
}

bool openapi_read_args(const json_t *request, Route *route, GError **error)
{
    json_object_update(route->args, json_field(route->operation, "x-args"));
    return take_parameters(request, route, error) && take_body(request, route, error);
}

bool openapi_find_route(const json_t *request, Route *route, GError **error)
{
    enum {
        MAX_SEGMENTS = 16
    };
    const char *path = json_text_or(request, "path", "");
    g_autofree char *method = g_ascii_strdown(json_text_or(request, "method", ""), -1);
    g_auto(GStrv) segments = g_strsplit(path, "/", MAX_SEGMENTS);
    for (const EmbeddedFile *item = SCHEMA_OPENAPI_PARTS; is_path(item); item++) {
        bool has_slash = false;
        g_autoptr(json_t) args = match_path(item->name, segments, &has_slash);
        const json_t *operation = args ? json_field(openapi_part(item->name), method) : NULL;
        if (!operation || (has_slash && !json_flag(operation, "x-slash-in-last-parameter")))
            continue;
        const char *status =
            json_object_iter_key(json_object_iter(json_field(operation, "responses")));
        *route = (Route){operation,
                         json_text(operation, "operationId"),
                         json_text(operation, "x-action"),
                         json_text_or(operation, "x-access", "action"),
                         (int)strtol(status, NULL, 10),
                         g_steal_pointer(&args)};
        return true;
    }
    return fail(error, ERR_NOT_FOUND, "there is no route %.20s %.200s",
                json_text_or(request, "method", ""), path);
}

GPtrArray *openapi_actions(void)
{
    GPtrArray *actions = strings_new();
    for (const EmbeddedFile *item = SCHEMA_OPENAPI_PARTS; is_path(item); item++)
        JSON_EACH_FIELD (method, operation, openapi_part(item->name))
            if (!json_field(operation, "x-access"))
                strings_add_once(actions, json_text(operation, "x-action"));
    json_collect_strings(openapi_part("#/x-further-actions"), actions);
    return actions;
}

GPtrArray *openapi_confinable_actions(void)
{
    GPtrArray *actions = strings_new();
    for (const EmbeddedFile *item = SCHEMA_OPENAPI_PARTS; is_path(item); item++)
        JSON_EACH_FIELD (method, operation, openapi_part(item->name))
            if (!g_str_equal(json_text_or(operation, "x-limits", "refused"), "refused"))
                strings_add_once(actions, json_text(operation, "x-action"));
    json_collect_strings(openapi_part("#/x-further-actions"), actions);
    return actions;
}
