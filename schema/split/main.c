/* Runs during the build. Writes the table SCHEMA_OPENAPI_PARTS of schema/schema.h as C source:

       split-openapi OPENAPI_JSON SOURCE */
#include "support/json.h"

static void add_row(GString *source, const char *prefix, const char *key, const json_t *part)
{
    g_autofree char *text = json_encode(part, JSON_COMPACT);
    g_autofree char *escaped = g_strescape(text, NULL);
    g_string_append_printf(source, "    {\"%s%s\", \"%s\"},\n", prefix, key, escaped);
}

static void add_rows(GString *source, const json_t *document)
{
    JSON_EACH_FIELD (pattern, methods, json_field(document, "paths"))
        add_row(source, "", pattern, methods);
    add_row(source, "#/", "x-further-actions", json_field(document, "x-further-actions"));
    JSON_EACH_FIELD (kind, components, json_field(document, "components")) {
        g_autofree char *prefix = g_strconcat("#/components/", kind, "/", NULL);
        JSON_EACH_FIELD (name, component, components)
            add_row(source, prefix, name, component);
    }
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    json_error_t problem;
    g_autoptr(json_t) document = json_load_file(argv[1], JSON_REJECT_DUPLICATES, &problem);
    if (!document) {
        g_printerr("%s:%d: %s\n", argv[1], problem.line, problem.text);
        return 1;
    }
    g_autoptr(GString) source = g_string_new(
        "#include \"support/embedded.h\"\nconst EmbeddedFile SCHEMA_OPENAPI_PARTS[] = {\n");
    add_rows(source, document);
    g_string_append(source, "    {0, 0},\n};\n");
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents(argv[2], source->str, -1, &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
