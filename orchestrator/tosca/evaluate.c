#include "tosca/evaluate.h"

#include "tosca/functions.h"
#include "tosca/jinja.h"
#include "tosca/operations.h"
#include "tosca/section.h"

static const char *const PLACE_NAMES[] = {"a default or a constraint", "a mapping", "a condition"};

static const Term *evaluate_scalar(EvalScope scope, const YamlNode *node, bool is_key)
{
    bool as_text = node->quoted || is_key;
    const Term *filled =
        scope.fillings ? tosca_jinja_fill(scope.compiler, node, scope.fillings, as_text) : NULL;
    return filled ? filled : (as_text ? term_text : term_plain)(scope.compiler, node, node->text);
}

static const Term *evaluate_list(EvalScope scope, const YamlNode *node)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    FOR_EACH (const YamlNode, item, node->items)
        terms_add(items, tosca_evaluate(scope, item));
    return term_list(scope.compiler, node, items);
}

static const Term *evaluate_map(EvalScope scope, const YamlNode *node)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    YAML_EACH_FIELD (key, value, node) {
        const Term *name = evaluate_scalar(scope, key, true);
        term_as_name(scope.compiler, name, "a key");
        EvalScope inner = scope;
        inner.receiver = key->text;
        inner.properties = NULL;
        inner.referent = tosca_text_at(yaml_get(scope.properties, key->text), "reference");
        terms_add(keys, name);
        terms_add(values, tosca_evaluate(inner, value));
    }
    return term_map(scope.compiler, node, keys, values);
}

static const Term *call(EvalScope scope, const Function *function, const YamlNode *key,
                        const YamlNode *node)
{
    Compiler *compiler = scope.compiler;
    if (scope.place < function->place)
        return tosca_error(compiler, key, "%s cannot be used in %s", key->text,
                           PLACE_NAMES[scope.place]);
    if (function->is_test && !scope.in_test)
        return tosca_error(compiler, key,
                           "%s belongs under 'conditions'; name the condition in a cond_if here",
                           key->text);
    bool is_list = node->kind == YAML_LIST && !function->takes_list;
    guint count = is_list ? node->items->len : node->kind != YAML_NULL;
    if (count < function->fewest || count > function->most)
        return tosca_error(compiler, key, "write %s: %s", key->text, function->usage);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    scope.properties = NULL;
    for (guint i = 0; i < count; i++) {
        const YamlNode *argument = is_list ? node->items->pdata[i] : node;
        terms_add(arguments, (i < function->tests ? tosca_test : tosca_evaluate)(scope, argument));
    }
    return tosca_gave_up(compiler) ? &TERM_BROKEN : function->call(&(Call){scope, key, arguments});
}

/* Other function names, such as `replace`, are plain words that can also be keys in data. */
static bool is_surely_a_function(const char *key)
{
    return g_str_has_prefix(key, "get_") || g_str_has_prefix(key, "cond_");
}

static const Term *evaluate_call_or_map(EvalScope scope, const YamlNode *node)
{
    bool alone = node->items->len == 2;
    YAML_EACH_FIELD (key, value, node) {
        const Function *function = tosca_function(key->text);
        if (function && alone)
            return call(scope, function, key, value);
        if (function && is_surely_a_function(key->text))
            return tosca_error(scope.compiler, key,
                               "%s must be the only key of its map; check the indentation",
                               key->text);
        if (alone && is_surely_a_function(key->text))
            return tosca_unknown_function(scope.compiler, key);
    }
    return evaluate_map(scope, node);
}

const Term *tosca_evaluate(EvalScope scope, const YamlNode *node)
{
    if (tosca_gave_up(scope.compiler))
        return &TERM_BROKEN;
    if (node->kind == YAML_NULL)
        return term_null(scope.compiler, node);
    if (node->kind == YAML_TEXT)
        return evaluate_scalar(scope, node, false);
    return node->kind == YAML_LIST ? evaluate_list(scope, node) : evaluate_call_or_map(scope, node);
}

const Term *tosca_constant(Compiler *compiler, const YamlNode *node)
{
    return tosca_evaluate((EvalScope){.compiler = compiler, .place = PLACE_CONSTANT}, node);
}

const Term *tosca_test(EvalScope scope, const YamlNode *node)
{
    Compiler *compiler = scope.compiler;
    scope.in_test = true;
    const Term *test = tosca_evaluate(scope, node);
    if (test->form == FORM_NULL)
        return tosca_error(compiler, node, "the condition is empty; name one, or use cond_eq");
    if (test->form == FORM_SCALAR && test->type != TYPE_BOOL) {
        const Entry *named = tosca_section_need(compiler, &compiler->conditions, test);
        return named ? term_copy(compiler, named->term, node) : &TERM_BROKEN;
    }
    test = term_as(compiler, test, TYPE_BOOL, "a condition");
    return test->optional ? term_code(compiler, node, TYPE_BOOL, "coalesce(@, false)", test) : test;
}
