#include "tosca/functions.h"

#include "tosca/attributes.h"
#include "tosca/inputs.h"
#include "tosca/mappings.h"
#include "tosca/operations.h"

#include <string.h>

static const Term *argument(const Call *call, guint index)
{
    return call->arguments->pdata[index];
}

static const Term *text_of(const Call *call, const Term *term)
{
    g_autofree char *what = g_strconcat("what ", call->origin->text, " is given here", NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    terms_add(parts, term_as(call->scope.compiler, term, TYPE_TEXT, what));
    return term_join(call->scope.compiler, call->origin, parts);
}

static const Term *get_input(const Call *call)
{
    return tosca_input(call->scope.compiler, argument(call, 0));
}

static const Term *get_attribute(const Call *call)
{
    Compiler *compiler = call->scope.compiler;
    const Element *element = tosca_element_named(compiler, argument(call, 0));
    const char *name = term_as_name(compiler, argument(call, 1), "the name of the attribute");
    if (!element || !name)
        return &TERM_BROKEN;
    const Term *value = tosca_attribute(compiler, element, name, argument(call, 1)->origin);
    for (guint i = 2; i < call->arguments->len; i++)
        value = term_index(compiler, value, argument(call, i));
    return value;
}

static const Term *get_reference(const Call *call)
{
    return tosca_reference(call->scope, argument(call, 0));
}

static const Term *get_in_map(const Call *call)
{
    return tosca_mapping_lookup(call->scope.compiler, argument(call, 0), argument(call, 1),
                                argument(call, 2));
}

static const Term *concat(const Call *call)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    FOR_EACH (const Term, part, call->arguments)
        terms_add(parts, term_as(call->scope.compiler, part, TYPE_TEXT, "each part of concat"));
    return term_join(call->scope.compiler, call->origin, parts);
}

static const Term *split(const Call *call)
{
    const Term *separator = text_of(call, argument(call, 0));
    const Term *text = text_of(call, argument(call, 1));
    return term_code(call->scope.compiler, call->origin, TYPE_LIST, "split(@, @)", separator, text);
}

static const Term *select_item(const Call *call)
{
    Compiler *compiler = call->scope.compiler;
    const Term *index = term_as_integer(compiler, argument(call, 0), "the index of select");
    const Term *list = term_as(compiler, argument(call, 1), TYPE_LIST, "what select chooses from");
    if (index->form == FORM_SCALAR && index->most < 0)
        return tosca_error(compiler, index->origin, "the index of select counts from 0");
    if (list->form == FORM_LIST && list->items->len == 0)
        return tosca_error(compiler, list->origin, "the list of select is empty");
    return term_index(compiler, list, index);
}

/* The list may be the argument, or the one item of a list of arguments. */
static const Term *get_list_length(const Call *call)
{
    Compiler *compiler = call->scope.compiler;
    const Term *list = argument(call, 0);
    const Term *only =
        list->form == FORM_LIST && list->items->len == 1 ? list->items->pdata[0] : NULL;
    if (only && (only->type == TYPE_LIST || only->type == TYPE_ANY || only->as_list))
        list = only;
    list = term_as(compiler, list, TYPE_LIST, "the argument of get_list_length");
    if (list->form == FORM_LIST || list->form == FORM_NULL)
        return term_integer(compiler, call->origin, list->items ? list->items->len : 0);
    return term_code(compiler, call->origin, TYPE_NUMBER,
                     list->optional ? "length(@[*])" : "length(@)", list);
}

static const Term *base64_encode(const Call *call)
{
    const Term *text = text_of(call, argument(call, 0));
    return term_code(call->scope.compiler, call->origin, TYPE_TEXT, "base64encode(@)", text);
}

static const Term *replace_in_scalar(const Call *call, const char *text, const Term *values)
{
    Compiler *compiler = call->scope.compiler;
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    const char *done = text;
    for (const char *at = text; (at = strstr(at, "${")) && !tosca_gave_up(compiler); at++) {
        size_t length = strcspn(at + 2, "{}");
        g_autofree char *key = g_strndup(at + 2, length);
        const Term *value = at >= done && at[2 + length] == '}' ? term_member(values, key) : NULL;
        if (!value)
            continue;
        g_autofree char *before = g_strndup(done, (size_t)(at - done));
        terms_add(parts, term_text(compiler, call->origin, before));
        terms_add(parts, text_of(call, value));
        done = at + length + 3;
    }
    terms_add(parts, term_text(compiler, call->origin, done));
    return term_join(compiler, call->origin, parts);
}

/* Replaces in one pass, so that a "${key}" inside a value is not replaced again. */
static const Term *replace(const Call *call)
{
    Compiler *compiler = call->scope.compiler;
    const Term *text = text_of(call, argument(call, 0));
    const Term *values = term_as(compiler, argument(call, 1), TYPE_MAP, "the values of replace");
    if (text->form == FORM_SCALAR && values->form == FORM_MAP)
        return replace_in_scalar(call, text->text, values);
    return term_code(compiler, call->origin, TYPE_TEXT,
                     "join(\"\", [for part in regexall(\"[$][{][^{}]*[}]|[^$]+|[$]\", @) : "
                     "try(tostring(@[regex(\"^[$][{](?s:(.*))[}]$\", part)[0]]), part)])",
                     text, values);
}

static const Term *cond_eq(const Call *call)
{
    return term_equals(call->scope.compiler, call->origin, argument(call, 0), argument(call, 1));
}

static const Term *cond_not(const Call *call)
{
    return term_code(call->scope.compiler, call->origin, TYPE_BOOL, "!@", argument(call, 0));
}

static const Term *cond_or(const Call *call)
{
    return term_code_between(call->scope.compiler, call->origin, TYPE_BOOL,
                             (const char *[]){"", " || ", ""}, call->arguments);
}

static const Term *cond_and(const Call *call)
{
    return term_code_between(call->scope.compiler, call->origin, TYPE_BOOL,
                             (const char *[]){"", " && ", ""}, call->arguments);
}

static const Term *cond_if(const Call *call)
{
    return term_choice(call->scope.compiler, call->origin, argument(call, 0), argument(call, 1),
                       argument(call, 2));
}

static const Function FUNCTIONS[] = {
    {"get_input", get_input, "NAME", 1, 1, .place = PLACE_MAPPING},
    {"get_attribute", get_attribute, "[ELEMENT, ATTRIBUTE, KEY...]", 2, 20, .place = PLACE_ELEMENT},
    {"get_reference", get_reference, "ELEMENT", 1, 1, .place = PLACE_ELEMENT},
    {"get_in_map", get_in_map, "[MAPPING, KEY, KEY]", 3, 3, .place = PLACE_CONDITION},
    {"concat", concat, "[TEXT, TEXT...]", 1, G_MAXUINT, .place = PLACE_MAPPING},
    {"split", split, "[SEPARATOR, TEXT]", 2, 2, .place = PLACE_MAPPING},
    {"select", select_item, "[INDEX, LIST]", 2, 2, .place = PLACE_MAPPING},
    {"get_list_length", get_list_length, "LIST", 1, 1, PLACE_MAPPING, .takes_list = true},
    {"base64_encode", base64_encode, "TEXT", 1, 1, .place = PLACE_MAPPING},
    {"replace", replace, "[TEXT, {KEY: VALUE}]", 2, 2, .place = PLACE_MAPPING},
    {"cond_eq", cond_eq, "[A, B]", 2, 2, PLACE_CONDITION, .is_test = true},
    {"cond_not", cond_not, "CONDITION", 1, 1, PLACE_CONDITION, 1, .is_test = true},
    {"cond_or", cond_or, "[2 to 10 conditions]", 2, 10, PLACE_CONDITION, 10, .is_test = true},
    {"cond_and", cond_and, "[2 to 10 conditions]", 2, 10, PLACE_CONDITION, 10, .is_test = true},
    {"cond_if", cond_if, "[CONDITION, THEN, ELSE]", 3, 3, PLACE_CONDITION, .tests = 1},
};

const Function *tosca_function(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++)
        if (g_str_equal(FUNCTIONS[i].name, name))
            return &FUNCTIONS[i];
    return NULL;
}

const Term *tosca_unknown_function(Compiler *compiler, const YamlNode *key)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++)
        g_ptr_array_add(names, (char *)FUNCTIONS[i].name);
    return tosca_unknown(compiler, key, "function", key->text, names);
}
