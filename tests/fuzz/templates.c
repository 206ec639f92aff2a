/* HCL, templates and variables. */
#include "fuzz.h"
#include "support/text.h"
#include "template/declarations.h"
#include "template/hcl.h"
#include "template/hcl_value.h"
#include "template/huawei_provider.h"
#include "template/variables.h"

static int line_of(const char *text, size_t end)
{
    int line = 1;
    for (size_t i = 0; i < end; i++)
        line += text[i] == '\n';
    return line;
}

/* Children lie in order inside their parent, and an expression scans alone as it does in place. */
static void check_children(const char *text, const HclNode *block, size_t start, size_t end)
{
    FOR_EACH (const HclNode, node, block->children) {
        g_assert_true(start <= node->start && node->start < node->end && node->end <= end);
        g_assert_true(strncmp(text + node->start, node->name, strlen(node->name)) == 0);
        g_assert_cmpint(node->line, ==, line_of(text, node->start));
        g_autofree char *alone =
            node->expression ? hcl_parse_expression(node->expression, "alone", NULL) : NULL;
        g_assert_cmpstr(alone, ==, node->expression);
        check_children(text, node, node->start, node->end);
        start = node->end;
    }
}

void fuzz_hcl(const char *text)
{
    GError *error = NULL;
    g_autoptr(HclNode) top = hcl_parse(text, "main.tf", &error);
    if (!fuzz_outcome(top, &error))
        return;
    check_children(text, top, 0, strlen(text));
    g_autofree char *rewritten = huawei_provider_rewrite(text, "main.tf");
    if (!rewritten)
        return;
    g_autoptr(HclNode) again = hcl_parse(rewritten, "main.tf", NULL);
    g_assert_true(again && hcl_count(again) == hcl_count(top));
    g_assert_cmpint(line_of(rewritten, strlen(rewritten)), ==, line_of(text, strlen(text)));
    g_assert_null(huawei_provider_rewrite(rewritten, "main.tf"));
}

/* A value is rendered as one expression, on one line, that reads back as that value. */
static void check_rendering(const json_t *value)
{
    g_autofree char *rendered = hcl_render(value);
    g_autofree char *scanned = hcl_parse_expression(rendered, "rendered", NULL);
    g_assert_cmpstr(scanned, ==, rendered);
    g_assert_null(strchr(rendered, '\n'));
    g_autoptr(json_t) again = hcl_literal(rendered);
    /* A fraction with many digits is left to tofu. */
    g_assert_true(again ? json_equal(again, value) : strchr(rendered, '.') != NULL);
}

void fuzz_literal(const char *text)
{
    g_autoptr(json_t) string = json_string(text);
    check_rendering(string);
    g_autoptr(json_t) decoded = json_decode(text, JSON_DECODE_ANY, "input", NULL);
    if (decoded)
        check_rendering(decoded);
    g_autofree char *expression = hcl_parse_expression(text, "input", NULL);
    g_autoptr(json_t) literal = expression ? hcl_literal(expression) : hcl_literal(text);
    if (literal && expression)
        check_rendering(literal);
}

/* Form feeds part the texts of the files. */
static Template *load(const char *text, GError **error)
{
    static const char *const names[] = {"main", "m/main", "a_override", "z"};
    g_autoptr(Bundle) files = bundle_new();
    g_auto(GStrv) parts = g_strsplit(text, "\f", G_N_ELEMENTS(names));
    for (size_t i = 0; parts[i]; i++) {
        g_autofree char *path =
            g_strconcat(names[i], strspn(parts[i], "{[") ? ".tf.json" : ".tf", NULL);
        g_autoptr(GBytes) content = g_bytes_new(parts[i], strlen(parts[i]));
        g_assert_true(bundle_add(files, path, content, false, NULL));
    }
    return template_load(files, error);
}

static void check_same_variables(const Template *template, Bundle *files)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Template) other = template_load(files, &error);
    g_assert_no_error(error);
    g_assert_cmpint(other->declarations->len, ==, template->declarations->len);
    FOR_EACH (const Declaration, declaration, template->declarations)
        g_assert_cmpstr(template_declaration(other, declaration->name)->origin, ==,
                        declaration->origin);
}

void fuzz_template(const char *text)
{
    GError *error = NULL;
    g_autoptr(Template) template = load(text, &error);
    if (!fuzz_outcome(template, &error))
        return;
    fuzz_outcome(variables_check_builtins(template, &error), &error);
    g_ptr_array_unref(variables_secrets(NULL, template));
    g_autoptr(GHashTable) names = index_new();
    FOR_EACH (const Declaration, declaration, template->declarations)
        g_hash_table_add(names, declaration->name);
    g_autoptr(Bundle) module = template_declarations_module(template, names);
    check_same_variables(template, module);
    if (template->registry_files)
        check_same_variables(template, template->registry_files);
}

static json_t *values_of(json_t *entries, const Template *template)
{
    GError *error = NULL;
    g_autoptr(json_t) patch = json_pack("{sO}", "set", entries);
    json_t *values = variables_from_patch(patch, template, &error);
    fuzz_outcome(values, &error);
    return values;
}

/* The file that tofu gets holds those values and no others: no value can set another variable. */
static void check_values(json_t *entries, const Template *template)
{
    g_autoptr(json_t) values = values_of(entries, template);
    if (!values)
        return;
    g_autofree char *file = variables_to_tfvars(values);
    g_autoptr(json_t) read = json_array();
    g_assert_true(variables_read_file(file, "again.tfvars", read, NULL));
    g_autoptr(json_t) again = values_of(read, template);
    g_assert_true(json_equal(again, values));
    g_autoptr(json_t) shown = variables_masked(values, template);
    g_assert_cmpint(json_object_size(shown), ==, json_object_size(values));
    g_assert_cmpstr(json_text_or(shown, "secret", TEXT_MASK), ==, TEXT_MASK);
    g_ptr_array_unref(variables_secrets(values, template));
}

void fuzz_variables(const char *text)
{
    static Template *template;
    if (!template)
        template = load("variable a {}\nvariable b { type = any }\n"
                        "variable secret {\n type = any\n sensitive = true\n}\n",
                        NULL);
    GError *error = NULL;
    g_autoptr(json_t) entries = json_array();
    if (fuzz_outcome(variables_read_file(text, "input", entries, &error), &error))
        check_values(entries, template);
    /* As --var gives it. */
    g_autoptr(json_t) options = json_array();
    FOR_EACH (const Declaration, declaration, template->declarations)
        json_array_append_new(options,
                              json_pack("{ss ss}", "name", declaration->name, "text", text));
    check_values(options, template);
}
