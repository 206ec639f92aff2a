#include "tosca/jinja.h"

#include "tosca/jinja_expression.h"
#include "tosca/operations.h"

#include <string.h>

/* A private-use character. Each {{ }} is replaced by its number between two of these. */
#define MARK "\uE000"
#define SPACE " \t\n"

typedef struct {
    Compiler *compiler;
    const YamlNode *origin;
    const char *at;
    GString *out;
    size_t line; /* of `at`, within the text */
    Jinja *jinja;
} Scanner;

typedef struct {
    YamlNode origin;
    char *source;
} Expression;

static void expression_free(Expression *expression)
{
    g_free(expression->source);
    g_free(expression);
}

void tosca_jinja_free(Jinja *jinja)
{
    g_ptr_array_unref(jinja->expressions);
    g_free(jinja);
}

static YamlNode here(const Scanner *scanner)
{
    return (YamlNode){.file = scanner->origin->file,
                      .line = yaml_line_within(scanner->origin, scanner->line)};
}

static bool refuse(const Scanner *scanner, const char *message)
{
    YamlNode origin = here(scanner);
    tosca_error(scanner->compiler, &origin, "%s", message);
    return false;
}

static void advance(Scanner *scanner, const char *end, bool keep)
{
    for (; scanner->at < end; scanner->at++) {
        scanner->line += *scanner->at == '\n';
        if (keep)
            g_string_append_c(scanner->out, *scanner->at);
    }
}

/* The end of the {% %} at `at` if it holds just `word`, or else NULL. */
static const char *end_of_statement(const char *at, const char *word)
{
    at += 2 + strspn(at + 2, SPACE);
    if (!g_str_has_prefix(at, word))
        return NULL;
    at += strlen(word);
    at += strspn(at, SPACE);
    return g_str_has_prefix(at, "%}") ? at + 2 : NULL;
}

static bool scan_statement(Scanner *scanner)
{
    const char *start = end_of_statement(scanner->at, "raw");
    if (!start)
        return refuse(scanner, "of Jinja's statements, a batch can use only {% raw %}; use cond_if "
                               "or another item for the rest");
    for (const char *at = start; (at = strstr(at, "{%")); at++) {
        const char *end = end_of_statement(at, "endraw");
        if (!end)
            continue;
        advance(scanner, start, false);
        advance(scanner, at, true);
        advance(scanner, end, false);
        return true;
    }
    return refuse(scanner, "this {% raw %} has no {% endraw %}");
}

static bool scan_tag(Scanner *scanner)
{
    bool is_comment = scanner->at[1] == '#';
    const char *start = scanner->at + 2;
    const char *end = strstr(start, is_comment ? "#}" : "}}");
    if (!end)
        return refuse(scanner, is_comment ? "this {# has no #}; put it inside {% raw %} to keep it"
                                          : "this {{ has no }}");
    if (!is_comment) {
        GPtrArray *expressions = scanner->jinja->expressions;
        g_string_append_printf(scanner->out, MARK "%u" MARK, expressions->len);
        Expression expression = {here(scanner), g_strndup(start, (size_t)(end - start))};
        g_ptr_array_add(expressions, g_memdup2(&expression, sizeof expression));
    }
    advance(scanner, end + 2, false);
    return true;
}

static bool scan(Scanner *scanner)
{
    if (strstr(scanner->at, MARK))
        return refuse(scanner, "the text of a batch may not hold the character U+E000");
    while (*scanner->at) {
        if (*scanner->at != '{' || !scanner->at[1] || !strchr("{%#", scanner->at[1]))
            advance(scanner, scanner->at + 1, true);
        else if (!(scanner->at[1] == '%' ? scan_statement : scan_tag)(scanner))
            return false;
    }
    return true;
}

static const YamlNode *parse_yaml(Compiler *compiler, const char *text, const YamlNode *origin)
{
    g_autoptr(GError) error = NULL;
    YamlDoc *document = yaml_doc_parse_within(text, origin, &error);
    if (document)
        g_ptr_array_add(compiler->documents, document);
    if (document && yaml_check_expansion(yaml_doc_root(document), &error))
        return yaml_doc_root(document);
    /* Drop the message's leading file and line, and any quoted source, which is full of markers. */
    char *rest = NULL;
    YamlNode place = *origin;
    place.line = (int)g_ascii_strtoll(error->message + strlen(origin->file) + 1, &rest, 10);
    rest += strspn(rest, ": ");
    tosca_error(compiler, place.line ? &place : origin, "in the batch's text: %.*s",
                (int)strcspn(rest, "\n"), rest);
    return NULL;
}

Jinja *tosca_jinja_parse(Compiler *compiler, const Term *text)
{
    /* A parsed document takes far more memory than its text. */
    if (!tosca_spend(compiler, text->origin, 32 * text->weight + 16 * 1024UL))
        return NULL;
    Jinja *jinja = g_new(Jinja, 1);
    *jinja = (Jinja){.expressions = list_new(expression_free)};
    g_autoptr(GString) marked = g_string_new(NULL);
    Scanner scanner = {compiler, text->origin, text->text, marked, 0, jinja};
    if (scan(&scanner))
        jinja->root = parse_yaml(compiler, marked->str, text->origin);
    if (!jinja->root)
        g_clear_pointer(&jinja, tosca_jinja_free);
    return jinja;
}

GPtrArray *tosca_jinja_evaluate(Compiler *compiler, const Jinja *jinja, const GPtrArray *variables)
{
    GPtrArray *values = g_ptr_array_new();
    FOR_EACH (const Expression, expression, jinja->expressions)
        terms_add(values, tosca_jinja_expression(compiler, &expression->origin, expression->source,
                                                 variables));
    return values;
}

const Term *tosca_jinja_fill(Compiler *compiler, const YamlNode *scalar, const GPtrArray *values,
                             bool as_text)
{
    if (!strstr(scalar->text, MARK))
        return NULL;
    g_auto(GStrv) pieces = g_strsplit(scalar->text, MARK, -1);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (guint i = 0; pieces[i]; i++) {
        guint64 number = 0;
        if (i % 2 == 0) {
            terms_add(parts, term_text(compiler, scalar, pieces[i]));
            continue;
        }
        if (!pieces[i + 1] ||
            !g_ascii_string_to_unsigned(pieces[i], 10, 0, G_MAXUINT, &number, NULL) ||
            number >= values->len)
            return tosca_error(compiler, scalar,
                               "the text of a batch may not hold the character U+E000");
        const Term *value = term_copy(compiler, values->pdata[number], scalar);
        if (!as_text && i == 1 && !*pieces[0] && !*pieces[2] && !pieces[3])
            return value;
        terms_add(parts, term_as(compiler, value, TYPE_TEXT, "a value inside text"));
    }
    const Term *whole = term_join(compiler, scalar, parts);
    return !as_text && whole->form == FORM_SCALAR ? term_plain(compiler, scalar, whole->text)
                                                  : whole;
}
