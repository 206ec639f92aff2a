#include "tosca/jinja_expression.h"

#include "support/bounds.h"
#include "tosca/operations.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
    Compiler *compiler;
    const YamlNode *origin;
    const GPtrArray *variables;
    const char *at;
    int depth;
    bool malformed;
} Parser;

/* The operators, from the lowest precedence to the highest. */
static const char *const OPERATORS[][4] = {{"+", "-"}, {"~"}, {"*", "//", "%"}};

static bool take(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " \t\n");
    if (parser->malformed || strncmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    return true;
}

static const Term *malformed(Parser *parser)
{
    parser->malformed = true;
    return &TERM_BROKEN;
}

static const Term *read_word(Parser *parser)
{
    size_t length = take(parser, "") ? strspn(parser->at, NAME_CHARACTERS) : 0;
    g_autofree char *word = g_strndup(parser->at, length);
    parser->at += length;
    return length ? term_plain(parser->compiler, parser->origin, word) : malformed(parser);
}

static const Term *read_variable(Parser *parser, const char *name)
{
    FOR_EACH (const Term, map, parser->variables) {
        const Term *value = map->form == FORM_BROKEN ? map : term_member(map, name);
        if (value)
            return term_copy(parser->compiler, value, parser->origin);
    }
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    FOR_EACH (const Term, map, parser->variables)
        FOR_EACH (const Term, key, map->keys)
            g_ptr_array_add(known, key->text);
    return tosca_unknown(parser->compiler, parser->origin, "variable of the batch", name, known);
}

static const Term *read_level(Parser *parser, size_t level);

static const Term *read_until(Parser *parser, const char *closer)
{
    if (++parser->depth > MAX_TOSCA_NESTING)
        return malformed(parser);
    const Term *value = read_level(parser, 0);
    parser->depth--;
    return take(parser, closer) ? value : malformed(parser);
}

static const Term *read_atom(Parser *parser)
{
    if (take(parser, "("))
        return read_until(parser, ")");
    if (take(parser, "'") || take(parser, "\"")) {
        const char *end = strchr(parser->at, parser->at[-1]);
        g_autofree char *text = end ? g_strndup(parser->at, (size_t)(end - parser->at)) : NULL;
        if (!text || strchr(text, '\\'))
            return malformed(parser);
        parser->at = end + 1;
        return term_text(parser->compiler, parser->origin, text);
    }
    const Term *word = read_word(parser);
    if (word->type == TYPE_NUMBER && *parser->at == '.')
        return malformed(parser);
    return word->form == FORM_SCALAR && word->type == TYPE_TEXT ? read_variable(parser, word->text)
                                                                : word;
}

static const Term *read_operand(Parser *parser)
{
    const Term *value = read_atom(parser);
    for (;;) {
        bool dotted = take(parser, ".");
        if (!dotted && !take(parser, "["))
            return value;
        const Term *key = dotted ? read_word(parser) : read_until(parser, "]");
        value = term_index(parser->compiler, value, key);
    }
}

/* Division rounds down, as in Python. */
static bool calculate(char sign, gint64 a, gint64 b, gint64 *result)
{
    if (sign == '+')
        return !__builtin_add_overflow(a, b, result);
    if (sign == '-')
        return !__builtin_sub_overflow(a, b, result);
    if (sign == '*')
        return !__builtin_mul_overflow(a, b, result);
    if (b == 0 || a == G_MININT64)
        return false;
    bool rounds = a % b != 0 && (a < 0) != (b < 0);
    *result = sign == '%' ? a % b + (rounds ? b : 0) : a / b - rounds;
    return true;
}

static const Term *apply(const Parser *parser, char sign, const Term *a, const Term *b)
{
    Compiler *compiler = parser->compiler;
    const YamlNode *origin = parser->origin;
    bool joins = sign == '~' || (sign == '+' && a->type == TYPE_TEXT && b->type == TYPE_TEXT);
    a = term_as(compiler, a, joins ? TYPE_TEXT : TYPE_NUMBER, "an operand");
    b = term_as(compiler, b, joins ? TYPE_TEXT : TYPE_NUMBER, "an operand");
    if (joins)
        return term_join(compiler, origin, &(GPtrArray){(gpointer *)(const Term *[]){a, b}, 2});
    gint64 left = 0;
    gint64 right = 0;
    gint64 result = 0;
    if (term_to_integer(a, &left) && term_to_integer(b, &right))
        return calculate(sign, left, right, &result)
                   ? term_integer(compiler, origin, result)
                   : tosca_error(compiler, origin, "this divides by zero, or is too large");
    if (sign == '%')
        return term_code(compiler, origin, TYPE_NUMBER, "@ - @ * floor(@ / @)", a, b, a, b);
    g_autofree char *format = g_strdup_printf(sign == '/' ? "floor(@ %c @)" : "@ %c @", sign);
    return term_code(compiler, origin, TYPE_NUMBER, format, a, b);
}

static const Term *read_level(Parser *parser, size_t level)
{
    if (level == G_N_ELEMENTS(OPERATORS))
        return read_operand(parser);
    const Term *value = read_level(parser, level + 1);
    for (const char *const *sign = OPERATORS[level]; *sign;) {
        if (!take(parser, *sign)) {
            sign++;
            continue;
        }
        value = apply(parser, **sign, value, read_level(parser, level + 1));
        sign = OPERATORS[level];
    }
    return value;
}

const Term *tosca_jinja_expression(Compiler *compiler, const YamlNode *origin, const char *source,
                                   const GPtrArray *variables)
{
    if (tosca_gave_up(compiler) || !tosca_spend(compiler, origin, strlen(source)))
        return &TERM_BROKEN;
    Parser parser = {compiler, origin, variables, .at = source};
    const Term *value = read_level(&parser, 0);
    if (take(&parser, "") && !*parser.at)
        return value;
    return tosca_error(compiler, origin,
                       "a batch can use names, whole numbers, quoted text and + - ~ * // %%, but "
                       "not {{%s}}",
                       source);
}
