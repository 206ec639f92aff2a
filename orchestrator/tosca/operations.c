#include "tosca/operations.h"

#include "support/text.h"

#include <math.h>
#include <string.h>

static const char *const TYPE_NAMES[] = {"a value",       "text",   "a number",
                                         "true or false", "a list", "a map"};

static bool is_collection(TermType type)
{
    return type == TYPE_LIST || type == TYPE_MAP;
}

static const Term *to_number(Compiler *compiler, const Term *term)
{
    gint64 whole = 0;
    if (term_to_integer(term, &whole))
        return term_integer(compiler, term->origin, whole);
    char *end = NULL;
    double number = g_ascii_strtod(term->text, &end);
    if (end == term->text || *end || strspn(term->text, "+-.0123456789eE") < strlen(term->text) ||
        !isfinite(number))
        return NULL;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.15g", number);
    if (g_ascii_strtod(digits, NULL) != number)
        g_ascii_dtostr(digits, sizeof digits, number);
    Term *result = term_copy(compiler, term_text(compiler, term->origin, digits), term->origin);
    result->type = TYPE_NUMBER;
    result->most = number;
    return result;
}

/* Returns NULL if the scalar cannot be converted to `type`. */
static const Term *convert(Compiler *compiler, const Term *scalar, TermType type)
{
    bool flag = false;
    if (type == TYPE_TEXT)
        return term_text(compiler, scalar->origin, scalar->text);
    if (type == TYPE_BOOL && text_parse_bool(scalar->text, &flag))
        return term_bool(compiler, scalar->origin, flag);
    return type == TYPE_NUMBER ? to_number(compiler, scalar) : NULL;
}

/* Converts explicitly, or the text "false" would count as given, and so as true. */
static const Term *to_bool(Compiler *compiler, const Term *code)
{
    Term *flag = term_copy(
        compiler, term_code(compiler, code->origin, TYPE_BOOL, "tobool(@)", code), code->origin);
    flag->optional = code->optional;
    return flag;
}

const Term *term_as(Compiler *compiler, const Term *term, TermType type, const char *what)
{
    if (term->form == FORM_BROKEN || term->form == FORM_NULL || type == TYPE_ANY ||
        term->type == type)
        return term;
    if (type == TYPE_LIST && term->as_list)
        return term->as_list;
    const Term *converted = term->form == FORM_SCALAR ? convert(compiler, term, type) : NULL;
    if (converted)
        return converted;
    bool is_code = term->form == FORM_CODE || term->form == FORM_JOIN;
    if (is_code && (term->type == TYPE_ANY || !(is_collection(type) || is_collection(term->type))))
        return type == TYPE_BOOL ? to_bool(compiler, term) : term;
    /* The message omits the value, since it may be a secret. */
    return tosca_error(compiler, term->origin, "%s must be %s, not %s", what, TYPE_NAMES[type],
                       TYPE_NAMES[term->type]);
}

const Term *term_as_integer(Compiler *compiler, const Term *term, const char *what)
{
    const Term *number = term_as(compiler, term, TYPE_NUMBER, what);
    gint64 whole = 0;
    if (number->form == FORM_SCALAR && !term_to_integer(number, &whole))
        return tosca_error(compiler, term->origin, "%s must be a whole number", what);
    return number;
}

const char *term_as_name(Compiler *compiler, const Term *term, const char *what)
{
    if (term->form != FORM_SCALAR && term->form != FORM_BROKEN)
        tosca_error(compiler, term->origin, "%s must be written out as one word", what);
    return term->form == FORM_SCALAR ? term->text : NULL;
}

static const Term *index_data(Compiler *compiler, const Term *collection, const Term *key)
{
    gint64 position = -1;
    if (collection->form == FORM_LIST) {
        if (term_to_integer(key, &position) && position >= 0 && position < collection->items->len)
            return collection->items->pdata[position];
        return tosca_error(compiler, key->origin,
                           "there is no item '%s' in a list of %u; the first is 0", key->text,
                           collection->items->len);
    }
    const Term *member = term_member(collection, key->text);
    if (member || !tosca_spend(compiler, key->origin, collection->weight))
        return member ? member : &TERM_BROKEN;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    FOR_EACH (const Term, each, collection->keys)
        g_ptr_array_add(known, each->text);
    return tosca_unknown(compiler, key->origin, "key", key->text, known);
}

const Term *term_index(Compiler *compiler, const Term *collection, const Term *key)
{
    if (collection->form == FORM_BROKEN || key->form == FORM_BROKEN)
        return &TERM_BROKEN;
    if (key->form == FORM_NULL || is_collection(key->type))
        return tosca_error(compiler, key->origin, "a key must be text or a number");
    if (collection->as_list && key->type == TYPE_NUMBER)
        collection = collection->as_list;
    if (collection->form != FORM_CODE && !is_collection(collection->type))
        return tosca_error(compiler, key->origin, "only a list or a map has items to choose from");
    if (collection->form != FORM_CODE && key->form == FORM_SCALAR)
        return index_data(compiler, collection, key);
    const char *format = collection->optional ? "try(@[@], null)" : "@[@]";
    Term *item = term_copy(
        compiler, term_code(compiler, key->origin, TYPE_ANY, format, collection, key), key->origin);
    item->optional = collection->optional;
    item->exists = collection->exists;
    return item;
}

static bool may_be_null(const Term *term)
{
    return term->form == FORM_NULL || term->optional;
}

/* Whether the terms may differ in type or shape. A resource's attribute is assumed to match. */
static bool may_differ(const Term *a, const Term *b)
{
    if (is_collection(a->type) || is_collection(b->type))
        return true;
    if (a->form == FORM_NULL || b->form == FORM_NULL)
        return false;
    if (a->type == TYPE_ANY || b->type == TYPE_ANY)
        return (a->type == TYPE_ANY && !a->late) || (b->type == TYPE_ANY && !b->late);
    return a->type != b->type;
}

const Term *term_choice(Compiler *compiler, const YamlNode *origin, const Term *condition,
                        const Term *yes, const Term *no)
{
    if (condition->form == FORM_SCALAR)
        return term_is_true(condition) ? yes : no;
    TermType type = yes->form == FORM_NULL                           ? no->type
                    : no->form == FORM_NULL || yes->type == no->type ? yes->type
                                                                     : TYPE_ANY;
    /* HCL's ?: needs both results to have one type and shape, but it is the only construct that
       ignores an error in the result that is not chosen. */
    const Term *code =
        may_differ(yes, no)
            ? term_code(compiler, origin, type, "[@ ? @ : null, @ ? null : @][@ ? 0 : 1]",
                        condition, yes, condition, no, condition)
            : term_code(compiler, origin, type, "@ ? @ : @", condition, yes, no);
    Term *choice = term_copy(compiler, code, origin);
    choice->most = MAX(yes->most, no->most);
    choice->optional = may_be_null(yes) || may_be_null(no);
    if (choice->late && type != TYPE_BOOL)
        choice->exists = term_code(compiler, origin, TYPE_BOOL, "@ ? @ : @", condition,
                                   term_is_given(compiler, yes), term_is_given(compiler, no));
    return choice;
}

static const Term *as_text(Compiler *compiler, const YamlNode *origin, const Term *term)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    terms_add(parts, term);
    return term_join(compiler, origin, parts);
}

const Term *term_equals(Compiler *compiler, const YamlNode *origin, const Term *a, const Term *b)
{
    if (is_collection(a->type) || is_collection(b->type))
        return term_code(compiler, origin, TYPE_BOOL, "jsonencode(@) == jsonencode(@)", a, b);
    const Term *left = a->form == FORM_SCALAR ? convert(compiler, a, b->type) : NULL;
    const Term *right = b->form == FORM_SCALAR && !left ? convert(compiler, b, a->type) : NULL;
    a = left ? left : a;
    b = right ? right : b;
    if (a->type != b->type || a->type == TYPE_ANY || a->optional || b->optional) {
        a = as_text(compiler, origin, a);
        b = as_text(compiler, origin, b);
    }
    return term_code(compiler, origin, TYPE_BOOL, "@ == @", a, b);
}

const Term *term_both(Compiler *compiler, const Term *a, const Term *b)
{
    a = term_is_true(a) ? NULL : a;
    b = term_is_true(b) ? NULL : b;
    if (!a || !b)
        return a ? a : b;
    return term_code(compiler, a->origin, TYPE_BOOL, "@ && @", a, b);
}

const Term *term_is_given(Compiler *compiler, const Term *term)
{
    const YamlNode *origin = term->origin;
    if (term->form == FORM_BROKEN || (term->type == TYPE_BOOL && !term->optional))
        return term;
    if (term->form != FORM_CODE)
        return term_bool(compiler, origin,
                         term->form != FORM_NULL && g_strcmp0(term->text, "") != 0);
    if (term->exists || term->late)
        return term->exists ? term->exists : term_bool(compiler, origin, true);
    if (term->type == TYPE_BOOL)
        return term_code(compiler, origin, TYPE_BOOL, "@ == true", term);
    return term->optional
               ? term_code(compiler, origin, TYPE_BOOL, "@ != null && @ != \"\"", term, term)
               : term_code(compiler, origin, TYPE_BOOL, "@ != \"\"", term);
}
