#include "expect.h"
#include "template/hcl.h"
#include "template/hcl_value.h"

/* Expressions whose insides look like the end of something. */
static const char *const TRICKY[] = {
    "\"} # not a comment\"",
    "\"${lookup(m, \"}\", \"${x}\")} $${ %%{ \\\" \"",
    "\"%{ if a == \"b\" }x%{ endif }\"",
    "<<EOT\n} \"\nvariable \"fake\" {\nEOT x\nEOT",
    "<<-END\n  ${join(\"}\",\n [])}\n  END",
    "[\n  1, # ]\n  /* ] */ 2, // ]\n]",
    "{ for k, v in m : k => v if v >= 1 }",
    "a == b ? c : d <= 1",
    "f(<<X\n)\nX\n)",
    "1 /* a */ + 2",
};

static void write_body(GRand *random, int depth, GString *text, GString *outline)
{
    static const char *const gaps[] = {"", "\n", "# c }\n", "// \"\n", "/* {\n */ ", "\t "};
    for (int n = pick(random, 4); n > 0; n--) {
        g_string_append(text, gaps[pick(random, G_N_ELEMENTS(gaps))]);
        int line = 1;
        for (const char *c = text->str; *c; c++)
            line += *c == '\n';
        if (depth < 3 && pick(random, 2)) {
            g_string_append(text, "block \"one\" two {\n");
            g_string_append_printf(outline, "%d:block one two{", line);
            write_body(random, depth + 1, text, outline);
            g_string_append(text, "}\n");
            g_string_append(outline, "}");
        } else {
            const char *expression = TRICKY[pick(random, G_N_ELEMENTS(TRICKY))];
            g_string_append_printf(text, "my-name_1 = %s\n", expression);
            g_string_append_printf(outline, "%d:my-name_1=%s;", line, expression);
        }
    }
}

static void read_outline(const HclNode *block, GString *outline)
{
    FOR_EACH (const HclNode, node, block->children) {
        g_autofree char *labels = strings_join(node->labels, " ");
        if (node->expression) {
            g_string_append_printf(outline, "%d:%s=%s;", node->line, node->name, node->expression);
            continue;
        }
        g_string_append_printf(outline, "%d:%s %s{", node->line, node->name, labels);
        read_outline(node, outline);
        g_string_append(outline, "}");
    }
}

Test(hcl, finds_the_structure_of_random_files_and_survives_their_damage)
{
    for (guint32 seed = 1; seed <= 1500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) wanted = g_string_new(NULL);
        g_autoptr(GString) found = g_string_new(NULL);
        write_body(random, 0, text, wanted);
        g_autoptr(GError) error = NULL;
        g_autoptr(HclNode) top = hcl_parse(text->str, "f", &error);
        assert_no_error(error);
        read_outline(top, found);
        expect_text(found->str, wanted->str);

        g_autofree char *damaged = mutate(random, text->str, "{}[]()\"\\$%<#/*=\n");
        g_autoptr(HclNode) maybe = hcl_parse(damaged, "f", &error);
        cr_assert(maybe ? !error : g_str_has_prefix(error->message, "f:"), "seed %u", seed);
    }
}

Test(hcl, errors_name_the_line_and_the_fix)
{
    static const char *const rows[][2] = {
        {"a = 1\nb = \"open\n", "f:2: this string is not closed"},
        {"a {\n  b = [1,\n}\n", "f:2: this '[' is never closed"},
        {"\n\n/* open", "f:3: this comment is never closed"},
        {"a = <<EOT\ntext\n", "f:1: this heredoc is never closed"},
        {"a = 1, b = 2", "f:1: put each assignment on a line of its own"},
        {"a = 1 b = 2", "f:1: put each assignment on a line of its own"},
        {"a =\n1", "f:1: a value is missing"},
        {"a: 1", "f:1: expected '='"},
        {"a = 'x'", "f:1: strings take straight double quotes"},
        {"a = \u201Cx\u201D", "f:1: strings take straight double quotes"},
        {"}", "f:1: this '}' closes no block"},
    };
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        cr_expect_null(hcl_parse(rows[i][0], "f", &error));
        expect_error(&error, rows[i][1]);
    }
    g_autofree char *brackets = g_strnfill(1000000, '[');
    cr_expect_null(hcl_parse_expression(brackets, "f", &error));
    expect_error(&error, "limit of 64 levels");
    cr_expect_null(hcl_literal(brackets));
}

Test(hcl, only_literals_have_a_value)
{
    static const char *const rows[][2] = {
        {"{ a = 1, \"b c\": [true, null,]\n d = -1.5 # x\n}",
         "{'a': 1, 'b c': [true, null], 'd': -1.5}"},
        {"\"\\u00e9\\t$${x} $ %\"", "'é\\t${x} $ %'"},
        {"\"${x}\"", NULL},
        {"1 + 2", NULL},
        {"[a]", NULL},
        {"[1 2]", NULL},
        {"{a = 1 b = 2}", NULL},
        {"007", NULL},
        {"123456789012345678901", NULL},
        {"0.12345678901234567890", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(json_t) value = hcl_literal(rows[i][0]);
        if (rows[i][1])
            expect_json(value, rows[i][1]);
        else
            cr_expect_null(value, "%s", rows[i][0]);
    }
}

static json_t *random_string(GRand *random)
{
    static const char *const pieces[] = {"$",  "%",  "{", "}",  "\"", "\\",
                                         "\n", "\t", "a", "物", "#",  "<<"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int n = pick(random, 7); n > 0; n--)
        g_string_append(text, pieces[pick(random, G_N_ELEMENTS(pieces))]);
    return json_string(text->str);
}

static json_t *random_value(GRand *random, int depth)
{
    int kind = pick(random, depth < 3 ? 6 : 4);
    if (kind < 2)
        return random_string(random);
    if (kind == 2)
        return pick(random, 2) ? json_integer(pick(random, 2000) - 1000)
                               : json_real((pick(random, 2000) - 1000) / 100.0);
    if (kind == 3)
        return pick(random, 2) ? json_null() : json_boolean(pick(random, 2));
    json_t *value = kind == 4 ? json_array() : json_object();
    for (int n = pick(random, 4); n > 0; n--) {
        g_autoptr(json_t) key = random_string(random);
        g_autoptr(json_t) item = random_value(random, depth + 1);
        json_array_append(value, item);
        json_object_set(value, json_string_value(key), item);
    }
    return value;
}

Test(hcl, a_rendered_value_is_one_expression_that_reads_back)
{
    for (guint32 seed = 1; seed <= 3000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(json_t) value = random_value(random, 0);
        g_autofree char *text = hcl_render(value);
        g_autofree char *scanned = hcl_parse_expression(text, "f", NULL);
        g_autoptr(json_t) back = hcl_literal(text);
        cr_assert(g_strcmp0(scanned, text) == 0 && json_equal(value, back), "seed %u: %s", seed,
                  text);
        g_autofree char *damaged = mutate(random, text, "{}[]\"\\$u,=");
        json_decref(hcl_literal(damaged));
    }
}
