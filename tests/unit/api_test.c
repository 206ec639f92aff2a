#include "api/dispatch.h"
#include "api/openapi.h"
#include "api/openapi_parts.h"
#include "expect.h"
#include "model/settings.h"

Test(api, the_document_and_the_handlers_agree)
{
    g_autoptr(json_t) document = openapi_load();
    int routes = 0;
    JSON_EACH_FIELD (path, methods, json_field(document, "paths")) {
        JSON_EACH_FIELD (method, operation, methods) {
            cr_expect(api_find_handler(json_text(operation, "operationId")), "%s %s", method, path);
            routes++;
        }
    }
    for (size_t i = 0; HANDLER_TABLES[i]; i++)
        for (const Handler *handler = HANDLER_TABLES[i]; handler->operation_id; handler++)
            routes--;
    cr_expect_eq(routes, 0);
}

/* {name: schema} for each of the route's parameters, its body's fields and its x-args. */
static json_t *arguments_of(const json_t *operation)
{
    const json_t *content = json_field(json_field(operation, "requestBody"), "content");
    const json_t *body =
        openapi_resolve(json_field(json_field(content, "application/json"), "schema"));
    json_t *arguments = json_object();
    json_object_update(arguments, json_field(body, "properties"));
    JSON_EACH (reference, json_field(operation, "parameters")) {
        const json_t *parameter = openapi_resolve(reference);
        json_object_set(arguments, json_text(parameter, "name"), json_field(parameter, "schema"));
    }
    JSON_EACH_FIELD (name, value, json_field(operation, "x-args"))
        json_object_set_new(
            arguments, name,
            json_pack("{ss}", "type", json_is_string(value) ? "string" : "boolean"));
    return arguments;
}

/* NULL if the route has no such key. */
static const char *schema_type(const json_t *arguments, char **path)
{
    const json_t *schema = openapi_resolve(json_field(arguments, path[0]));
    return path[1] ? schema_type(json_field(schema, "properties"), path + 1)
                   : json_text(schema, "type");
}

static bool type_fits(FieldType type, const char *name)
{
    static const char *const names[] = {[FIELD_TEXT] = "string",
                                        [FIELD_FLAG] = "boolean",
                                        [FIELD_INT] = "integer",
                                        [FIELD_INT64] = "integer",
                                        [FIELD_OPTIONAL_FLAG] = "boolean",
                                        [FIELD_OPTIONAL_NUMBER] = "integer",
                                        [FIELD_DOCUMENT] = "object",
                                        [FIELD_PART] = "object",
                                        [FIELD_LIST] = "array"};
    return (type < G_N_ELEMENTS(names) && g_strcmp0(name, names[type]) == 0) ||
           (type == FIELD_DOCUMENT && g_str_equal(name, "array"));
}

typedef struct {
    const json_t *arguments;
    json_t *unread; /* those of the arguments that no row has taken yet */
    json_t *rows;   /* "TYPE KEY": whether some route has had that key */
} TableCheck;

/* Removes the keys that are read from a set's settings, which stay JSON. */
static void take_settings(json_t *unread)
{
    static const char *const others[] = {"default_operation_preferences", "waves", "auto_deploy",
                                         "initial_stack_description"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        json_object_del(unread, others[i]);
    FOR_EACH_SETTING (setting)
        json_object_del(unread, setting->parent ? setting->parent : setting->field);
}

static void check_table(const TableCheck *check, const RequestType *type);

static void check_all_read(const json_t *unread, const char *reader)
{
    /* Dispatch reads the first six. IAM's clients send the rest, which change nothing here. */
    static const char *const passed_over[] = {"Client-Request-Id",
                                              "X-Stackfan-Reason",
                                              "X-Stackfan-Provenance",
                                              "X-Stackfan-Break-Freeze",
                                              "call_identity",
                                              "project_id",
                                              "nocatalog",
                                              "domain_id",
                                              "parent_id",
                                              "enabled",
                                              "is_domain",
                                              "page",
                                              "per_page",
                                              NULL};
    JSON_EACH_FIELD (name, schema, unread)
        cr_expect(g_strv_contains(passed_over, name), "%s does not read %s", reader, name);
}

static void check_nested(const TableCheck *check, const Field *field)
{
    const json_t *schema = openapi_resolve(json_field(check->arguments, field->key));
    if (field->type == FIELD_LIST)
        schema = openapi_resolve(json_field(schema, "items"));
    g_autoptr(json_t) unread = json_copy(json_field(schema, "properties"));
    cr_assert_not_null(unread, "%s holds no objects", field->key);
    check_table(&(TableCheck){json_field(schema, "properties"), unread, check->rows},
                field->part());
    check_all_read(unread, field->part()->name);
}

static void check_table(const TableCheck *check, const RequestType *type)
{
    for (const Field *field = type->fields; field->type != FIELD_END; field++) {
        if (field->part && field->key)
            check_nested(check, field);
        else if (field->part)
            check_table(check, field->part());
        if (field->type == FIELD_ALL)
            take_settings(check->unread);
        if (!field->key)
            continue;
        g_auto(GStrv) path = g_strsplit(field->key, ".", -1);
        g_autofree char *row = g_strjoin(" ", type->name, field->key, NULL);
        const char *declared = schema_type(check->arguments, path);
        cr_expect(!declared || type_fits(field->type, declared), "%s is %s", row, declared);
        json_object_set_new(check->rows, row,
                            json_boolean(declared || json_flag(check->rows, row)));
        json_object_del(check->unread, path[0]);
    }
}

static void check_route(const json_t *operation, json_t *rows)
{
    const Handler *handler = api_find_handler(json_text(operation, "operationId"));
    g_autoptr(json_t) arguments = arguments_of(operation);
    g_autoptr(json_t) unread = json_copy(arguments);
    TableCheck check = {arguments, unread, rows};
    if (handler->request_type)
        check_table(&check, handler->request_type());
    else if (handler->key)
        check_table(&check,
                    &(RequestType){handler->operation_id,
                                   .fields = (Field[]){{FIELD_TEXT, .key = handler->key}, {0}}});
    else if (handler->handle)
        return;
    check_all_read(unread, handler->operation_id);
}

Test(api, the_document_and_the_requests_agree)
{
    g_autoptr(json_t) document = openapi_load();
    g_autoptr(json_t) rows = json_object();
    JSON_EACH_FIELD (path, methods, json_field(document, "paths"))
        JSON_EACH_FIELD (method, operation, methods)
            check_route(operation, rows);
    cr_expect(json_flag(rows, "SetRef stack_set_name"));
    JSON_EACH_FIELD (row, found, rows)
        cr_expect(json_is_true(found), "no route that uses it has the key: %s", row);
}

Test(api, a_request_tells_false_from_absent)
{
    g_autoptr(json_t) args = parse("{'rollback_on_failure': false, 'waves': null}");
    g_autofree RolloutOptions *given = fields_parse(fields_of_RolloutOptions(), args);
    g_autofree RolloutOptions *absent = fields_parse(fields_of_RolloutOptions(), NULL);
    cr_expect(given->rollback_on_failure.given && !given->rollback_on_failure.value);
    cr_expect_null(given->waves);
    cr_expect_not(absent->rollback_on_failure.given);
}

#define REQUEST_ID "00000000-0000-4000-8000-000000000000"
#define DEPLOY "{'method': 'POST', 'path': '/stackfan/v1/stack-sets/s/deployments', "
#define LIST "{'method': 'GET', 'path': '/v1/stack-sets', "

static bool check(const json_t *request, Route *route, GError **error)
{
    return openapi_find_route(request, route, error) && openapi_read_args(request, route, error);
}

Test(api, requests_are_checked_against_the_document)
{
    static const char *const rows[][2] = {
        {"{'method': 'PUT', 'path': '/v1/stack-sets'}", "there is no route PUT /v1/stack-sets"},
        {"{'method': 'GET', 'path': '/v1/stack-sets/%00/metadata'}", "stack_set_name is missing"},
        {LIST "'query': {'limit': '5'}}", "limit must be at least 10"},
        {LIST "'query': {'limit': 'ten'}}", "limit must be a whole number"},
        {LIST "'query': {'colour': 'x'}, 'headers': {'client-request-id': '" REQUEST_ID "'}}",
         "unknown parameter 'colour'"},
        {LIST "'query': {'call_identity': 'ROOT'}}", "must be one of SELF, DELEGATED_ADMIN"},
        {DEPLOY "'body': []}", "the body must be an object"},
        {DEPLOY "'body': {'colour': 1}}", "unknown field 'colour'"},
        {DEPLOY "'body': {'deployment_targets': {'domain_ids': []}}}",
         "deployment_targets.domain_ids must have at least 1"},
        {DEPLOY "'body': {'deployment_targets': {'domain_ids': [12345]}}}",
         "deployment_targets.domain_ids[0] must be text"},
        {DEPLOY "'body': {'vars_patch': {'set': [{}]}}}", "vars_patch.set[0].name is missing"},
    };
    Route route = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(json_t) request = parse(rows[i][0]);
        GError *error = NULL;
        cr_expect_not(check(request, &route, &error));
        expect_error(&error, rows[i][1]);
        g_clear_pointer(&route.args, json_decref);
    }
    g_autoptr(json_t) good = parse(DEPLOY "'body': {'skip_unchanged': true, 'vars_patch': null}}");
    cr_assert(check(good, &route, NULL));
    expect_text(route.operation_id, "DeploySet");
    cr_expect_eq(route.success_status, 202);
    expect_json(route.args, "{'stack_set_name': 's', 'skip_unchanged': true}");
    json_decref(route.args);
}
