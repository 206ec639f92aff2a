#include "tosca/term.h"

#include "support/bounds.h"
#include "tosca/render.h"

#include <math.h>
#include <string.h>

const Term TERM_BROKEN = {.form = FORM_BROKEN};

void term_free(Term *term)
{
    g_free(term->text);
    g_clear_pointer(&term->items, g_ptr_array_unref);
    g_clear_pointer(&term->keys, g_ptr_array_unref);
    g_free(term);
}

void terms_add(GPtrArray *terms, const Term *term)
{
    g_ptr_array_add(terms, (Term *)term);
}

static Term *term_new(Compiler *compiler, const YamlNode *origin, TermForm form, TermType type,
                      const char *text)
{
    Term *term = g_new(Term, 1);
    *term = (Term){form, type, origin, .most = INFINITY,
                   .weight = sizeof *term + (text ? strlen(text) : 0)};
    g_ptr_array_add(compiler->terms, term);
    if (tosca_spend(compiler, origin, term->weight))
        term->text = g_strdup(text);
    else
        term->form = FORM_BROKEN;
    return term;
}

Term *term_copy(Compiler *compiler, const Term *term, const YamlNode *origin)
{
    Term *copy = term_new(compiler, origin, term->form, term->type, term->text);
    if (copy->form == FORM_BROKEN)
        return copy;
    char *text = copy->text;
    *copy = *term;
    copy->origin = origin;
    copy->text = text;
    copy->items = term->items ? g_ptr_array_ref(term->items) : NULL;
    copy->keys = term->keys ? g_ptr_array_ref(term->keys) : NULL;
    return copy;
}

const Term *term_null(Compiler *compiler, const YamlNode *origin)
{
    return term_new(compiler, origin, FORM_NULL, TYPE_ANY, NULL);
}

const Term *term_text(Compiler *compiler, const YamlNode *origin, const char *text)
{
    return term_new(compiler, origin, FORM_SCALAR, TYPE_TEXT, text);
}

const Term *term_bool(Compiler *compiler, const YamlNode *origin, bool value)
{
    return term_plain(compiler, origin, value ? "true" : "false");
}

const Term *term_integer(Compiler *compiler, const YamlNode *origin, gint64 number)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, number);
    return term_plain(compiler, origin, digits);
}

static bool prints_as_typed(const char *text)
{
    char printed[G_ASCII_DTOSTR_BUF_SIZE];
    gint64 whole = 0;
    if (g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &whole, NULL))
        g_snprintf(printed, sizeof printed, "%" G_GINT64_FORMAT, whole);
    else if (strchr(text, '.') && !strchr(text, 'e'))
        g_ascii_formatd(printed, sizeof printed, "%.15g", g_ascii_strtod(text, NULL));
    else
        return false;
    return g_str_equal(printed, text);
}

const Term *term_plain(Compiler *compiler, const YamlNode *origin, const char *text)
{
    bool is_bool = g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0;
    TermType type = is_bool ? TYPE_BOOL : prints_as_typed(text) ? TYPE_NUMBER : TYPE_TEXT;
    Term *term = term_new(compiler, origin, FORM_SCALAR, type, text);
    if (type == TYPE_NUMBER)
        term->most = g_ascii_strtod(text, NULL);
    return term;
}

static void inherit(Term *term, const Term *part)
{
    term->secret |= part->secret;
    term->late |= part->late;
    term->weight += part->weight;
    term->depth = MAX(term->depth, part->depth + 1);
}

static const Term *within_limits(Compiler *compiler, const Term *term)
{
    if (term->weight > MAX_TOSCA_VALUE_BYTES)
        return tosca_error(compiler, term->origin,
                           "written out, this value passes the limit of %zu MiB",
                           MAX_TOSCA_VALUE_BYTES / MIB(1));
    if (term->depth > MAX_TOSCA_NESTING)
        return tosca_error(compiler, term->origin,
                           "this value is nested deeper than the limit of %d levels",
                           MAX_TOSCA_NESTING);
    return term;
}

static Term *collection_new(Compiler *compiler, const YamlNode *origin, TermForm form,
                            TermType type, const GPtrArray *items)
{
    Term *term = term_new(compiler, origin, form, type, NULL);
    tosca_spend(compiler, origin, sizeof(GPtrArray) + 2 * sizeof(Term *) * items->len);
    term->items = g_ptr_array_sized_new(items->len);
    FOR_EACH (const Term, item, items) {
        terms_add(term->items, item);
        inherit(term, item);
    }
    return term;
}

const Term *term_list(Compiler *compiler, const YamlNode *origin, const GPtrArray *items)
{
    return within_limits(compiler, collection_new(compiler, origin, FORM_LIST, TYPE_LIST, items));
}

static int compare_keys(gconstpointer a, gconstpointer b, gpointer keys)
{
    const Term *first = g_ptr_array_index((GPtrArray *)keys, *(const guint *)a);
    const Term *second = g_ptr_array_index((GPtrArray *)keys, *(const guint *)b);
    return strcmp(first->text, second->text);
}

const Term *term_map(Compiler *compiler, const YamlNode *origin, const GPtrArray *keys,
                     const GPtrArray *values)
{
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(guint), keys->len);
    FOR_EACH (const Term, key, keys) {
        if (key->form != FORM_SCALAR)
            return &TERM_BROKEN;
        g_array_append_val(order, key_index);
    }
    g_array_sort_with_data(order, compare_keys, (GPtrArray *)keys);
    Term *map = collection_new(compiler, origin, FORM_MAP, TYPE_MAP, values);
    map->keys = g_ptr_array_sized_new(keys->len);
    const Term *previous = NULL;
    for (guint i = 0; i < order->len; i++) {
        const Term *key = keys->pdata[g_array_index(order, guint, i)];
        if (previous && g_str_equal(previous->text, key->text))
            tosca_error(compiler, key->origin, "the key '%s' occurs twice; keep one", key->text);
        terms_add(map->keys, key);
        inherit(map, key);
        map->items->pdata[i] = values->pdata[g_array_index(order, guint, i)];
        previous = key;
    }
    return within_limits(compiler, map);
}

static int compare_text_to_key(const void *text, const void *key)
{
    return strcmp(text, (*(const Term *const *)key)->text);
}

const Term *term_member(const Term *map, const char *key)
{
    if (!map || map->form != FORM_MAP || map->keys->len == 0)
        return NULL;
    gpointer *found =
        bsearch(key, map->keys->pdata, map->keys->len, sizeof(gpointer), compare_text_to_key);
    return found ? map->items->pdata[found - map->keys->pdata] : NULL;
}

/* Merges adjacent scalars, so that a "${" split across two of them is still escaped. */
static void add_part(Compiler *compiler, const Term *part, GString *pending, GPtrArray *parts)
{
    if (part->form == FORM_SCALAR)
        g_string_append(pending, part->text);
    if (part->form == FORM_JOIN)
        FOR_EACH (const Term, inner, part->items)
            add_part(compiler, inner, pending, parts);
    if (part->form != FORM_CODE)
        return;
    if (pending->len)
        terms_add(parts, term_text(compiler, part->origin, pending->str));
    g_string_truncate(pending, 0);
    /* A splat turns a null into an empty list. */
    terms_add(parts, part->optional
                         ? term_code(compiler, part->origin, TYPE_TEXT, "join(\"\", @[*])", part)
                         : part);
}

const Term *term_join(Compiler *compiler, const YamlNode *origin, const GPtrArray *parts)
{
    FOR_EACH (const Term, part, parts)
        if (part->form == FORM_BROKEN)
            return part;
    const Term *whole = term_list(compiler, origin, parts);
    if (whole->form == FORM_BROKEN || !tosca_spend(compiler, origin, whole->weight))
        return &TERM_BROKEN;
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GString) pending = g_string_new(NULL);
    FOR_EACH (const Term, part, parts)
        add_part(compiler, part, pending, kept);
    if (pending->len || kept->len == 0)
        terms_add(kept, term_text(compiler, origin, pending->str));
    if (kept->len > 1)
        return collection_new(compiler, origin, FORM_JOIN, TYPE_TEXT, kept);
    const Term *only = kept->pdata[0];
    return only->type == TYPE_TEXT ? only
                                   : term_code(compiler, origin, TYPE_TEXT, "tostring(@)", only);
}

/* Whether `format` has an operator or a splat outside all brackets. */
static bool is_compound(const char *format)
{
    int depth = 0;
    bool quoted = false;
    for (const char *at = format; *at; at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && depth == 0 && (*at == ' ' || g_str_has_prefix(at, "[*]")))
            return true;
        else if (!quoted)
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    return false;
}

static bool stands_alone(const char *format, const char *hole)
{
    bool opens = hole == format || strchr("([", hole[-1]) || (hole - format > 1 && hole[-2] == ',');
    return opens && strchr(",)]", hole[1]);
}

const Term *term_code_of(Compiler *compiler, const YamlNode *origin, TermType type,
                         const char *format, const Term *const *operands, size_t count)
{
    Term sum = {.origin = origin};
    for (size_t i = 0; i < count; i++) {
        if (operands[i]->form == FORM_BROKEN)
            return &TERM_BROKEN;
        inherit(&sum, operands[i]);
    }
    if (within_limits(compiler, &sum) != &sum || !tosca_spend(compiler, origin, sum.weight))
        return &TERM_BROKEN;
    g_autoptr(GString) code = g_string_new(NULL);
    size_t next = 0;
    for (const char *at = format; *at; at++) {
        if (*at == '@' && at[1] != '@' && next < count)
            term_to_hcl(operands[next++], !stands_alone(format, at), code);
        else
            g_string_append_c(code, *at == '@' && at[1] == '@' ? *at++ : *at);
    }
    Term *term = term_new(compiler, origin, FORM_CODE, type, code->str);
    term->secret = sum.secret;
    term->late = sum.late;
    term->compound = is_compound(format);
    return term;
}

Term *term_name(Compiler *compiler, const YamlNode *origin, TermType type, const char *code)
{
    Term *term = term_new(compiler, origin, FORM_CODE, type, code);
    term->compound = is_compound(code);
    return term;
}

const Term *term_code_between(Compiler *compiler, const YamlNode *origin, TermType type,
                              const char *const around[3], const GPtrArray *operands)
{
    g_autoptr(GString) format = g_string_new(around[0]);
    for (guint i = 0; i < operands->len; i++)
        g_string_append_printf(format, "%s@", i ? around[1] : "");
    g_string_append(format, around[2]);
    return term_code_of(compiler, origin, type, format->str, (const Term *const *)operands->pdata,
                        operands->len);
}

bool term_is_true(const Term *term)
{
    return term && term->form == FORM_SCALAR && g_ascii_strcasecmp(term->text, "true") == 0;
}

bool term_to_integer(const Term *term, gint64 *number)
{
    return term->form == FORM_SCALAR &&
           g_ascii_string_to_signed(term->text, 10, G_MININT64, G_MAXINT64, number, NULL);
}
