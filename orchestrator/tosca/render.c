#include "tosca/render.h"

#include "template/hcl_value.h"

#include <string.h>

static void append_quoted(GString *out, const char *text)
{
    g_autoptr(json_t) string = json_string(text);
    g_autofree char *quoted = hcl_render(string);
    g_string_append(out, quoted);
}

static void append_items(GString *out, const Term *term, const char *before, const char *after)
{
    g_string_append(out, before);
    FOR_EACH (const Term, item, term->items) {
        g_string_append(out, item_index ? ", " : "");
        if (term->keys) {
            append_quoted(out, ((const Term *)term->keys->pdata[item_index])->text);
            g_string_append(out, " = ");
        }
        term_to_hcl(item, false, out);
    }
    g_string_append(out, after);
}

void term_to_hcl(const Term *term, bool operand, GString *out)
{
    if (term->form == FORM_LIST)
        append_items(out, term, "[", "]");
    else if (term->form == FORM_MAP)
        append_items(out, term, "{", "}");
    else if (term->form == FORM_JOIN)
        append_items(out, term, "join(\"\", [", "])");
    else if (!term->text)
        g_string_append(out, "null");
    else if (term->form == FORM_SCALAR && term->type == TYPE_TEXT)
        append_quoted(out, term->text);
    else if (term->form == FORM_SCALAR && term->type == TYPE_BOOL)
        g_string_append(out, term_is_true(term) ? "true" : "false");
    else
        g_string_append_printf(out, operand && term->compound ? "(%s)" : "%s", term->text);
}

static bool is_sigil(char c)
{
    return c == '$' || c == '%';
}

/* Doubling a '$' or '%' does not escape it next to another one. HCL's scanner also drops a BOM, and
   stops looking for interpolations at a lone CR. */
static bool needs_quotes(const char *text, bool before_code)
{
    for (const char *at = text; *at; at++)
        if (is_sigil(*at) && (at[1] ? is_sigil(at[1]) : before_code))
            return true;
    return strchr(text, '\r') || strstr(text, "\uFEFF");
}

static void append_template(GString *out, const Term *part, bool before_code)
{
    if (part->form == FORM_SCALAR && !needs_quotes(part->text, before_code)) {
        for (const char *at = part->text; *at; at++) {
            if (is_sigil(*at) && at[1] == '{')
                g_string_append_c(out, *at);
            g_string_append_c(out, *at);
        }
        return;
    }
    g_string_append(out, "${");
    term_to_hcl(part, false, out);
    g_string_append_c(out, '}');
}

static char *string_of(const Term *term, bool is_template)
{
    if (!is_template)
        return g_strdup(term->text);
    GString *out = g_string_new(NULL);
    if (term->form != FORM_JOIN)
        append_template(out, term, false);
    else
        FOR_EACH (const Term, part, term->items)
            append_template(out, part, part_index + 1 < term->items->len);
    return g_string_free(out, FALSE);
}

static json_t *to_json(const Term *term, bool is_template)
{
    if (term->form == FORM_BROKEN || term->form == FORM_NULL)
        return json_null();
    if (term->form == FORM_SCALAR && term->type == TYPE_BOOL)
        return json_boolean(term_is_true(term));
    if (term->form == FORM_SCALAR && term->type == TYPE_NUMBER)
        return json_loads(term->text, JSON_DECODE_ANY, NULL);
    if (term->form != FORM_LIST && term->form != FORM_MAP) {
        g_autofree char *text = string_of(term, is_template);
        return json_string(text);
    }
    json_t *collection = term->keys ? json_object() : json_array();
    FOR_EACH (const Term, item, term->items) {
        g_autofree char *key =
            term->keys ? string_of(term->keys->pdata[item_index], is_template) : NULL;
        if (key)
            json_object_set_new(collection, key, to_json(item, is_template));
        else
            json_array_append_new(collection, to_json(item, is_template));
    }
    return collection;
}

static json_t *pay_for_json(Compiler *compiler, const Term *term, bool is_template)
{
    return term->form != FORM_BROKEN && tosca_spend(compiler, term->origin, term->weight)
               ? to_json(term, is_template)
               : json_null();
}

json_t *term_to_argument(Compiler *compiler, const Term *term)
{
    return pay_for_json(compiler, term, true);
}

json_t *term_to_constant(Compiler *compiler, const Term *term)
{
    return pay_for_json(compiler, term, false);
}
