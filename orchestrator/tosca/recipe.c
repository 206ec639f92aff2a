#include "tosca/recipe.h"

#include "tosca/blocks.h"
#include "tosca/inputs.h"
#include "tosca/operations.h"
#include "tosca/table.h"

#include <string.h>

#define PATH_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."

static const Setting *find_setting(const Recipe *recipe, const char *path, const YamlNode *node)
{
    bool of_item = recipe->item && g_str_has_prefix(path, "it.");
    if (recipe->item && g_str_equal(path, "it"))
        return recipe->item;
    const YamlNode *rules = of_item ? yaml_get(recipe->item->rule, "fields")
                                    : yaml_get(recipe->element->type, "properties");
    path += of_item ? strlen("it.") : 0;
    if (!recipe->settings || !tosca_rule_at(rules, path))
        tosca_error(recipe->compiler, node, "there is no property '%s' to use here", path);
    return tosca_setting_at(of_item ? recipe->item : recipe->settings, path);
}

const Setting *tosca_recipe_setting(const Recipe *recipe, const YamlNode *node)
{
    return find_setting(recipe, node->text ? node->text : "", node);
}

static const Term *block_or_label(const Recipe *recipe, const char *name)
{
    const YamlNode *origin = recipe->element->origin;
    const Block *block = tosca_block_named(recipe->element, strchr(name, '.') + 1);
    if (!block)
        return NULL;
    if (g_str_has_prefix(name, "label."))
        return term_text(recipe->compiler, origin, block->label);
    const char *index = block->count && recipe->counted ? "[count.index]"
                        : block->count || block->guard  ? "[0]"
                                                        : "";
    g_autofree char *code = g_strconcat(block->address, index, NULL);
    return term_name(recipe->compiler, origin, TYPE_ANY, code);
}

static const Term *placeholder(Recipe *recipe, const char *name, const YamlNode *node)
{
    Compiler *compiler = recipe->compiler;
    const Element *element = recipe->element;
    if (g_str_equal(name, "element"))
        return term_text(compiler, element->origin, element->name);
    if (g_str_equal(name, "target"))
        return element->target;
    if (g_str_equal(name, "index"))
        return term_name(compiler, element->origin, TYPE_NUMBER,
                         recipe->counted ? "count.index" : "0");
    if (g_str_has_prefix(name, "block.") || g_str_has_prefix(name, "label."))
        return block_or_label(recipe, name);
    if (tosca_without_vendor(name))
        return tosca_input(compiler, term_text(compiler, element->origin, name));
    const Setting *setting = find_setting(recipe, name, node);
    if (setting)
        g_ptr_array_add(recipe->used, (Setting *)setting);
    return setting ? setting->value : NULL;
}

/* Splits a scalar into the text around its placeholders, and their values. */
static bool split_scalar(Recipe *recipe, const YamlNode *node, GPtrArray *texts, GPtrArray *values)
{
    const char *done = node->text;
    for (const char *at = done; (at = strchr(at, '<')); at++) {
        size_t length = strspn(at + 1, PATH_CHARACTERS);
        if (length == 0 || at[1 + length] != '>')
            continue;
        g_autofree char *name = g_strndup(at + 1, length);
        const Term *value = placeholder(recipe, name, node);
        if (!value)
            return false;
        g_ptr_array_add(texts, g_strndup(done, (size_t)(at - done)));
        terms_add(values, value);
        done = at + length + 2;
    }
    strings_add(texts, done);
    return true;
}

/* The expression is null if any of its values turns out to be null, as if it had been left out. */
static const Term *fill_expression(const Recipe *recipe, const GPtrArray *texts,
                                   const GPtrArray *values)
{
    Compiler *compiler = recipe->compiler;
    const YamlNode *origin = recipe->element->origin;
    g_autoptr(GString) format = g_string_new(NULL);
    FOR_EACH (const char, text, texts) {
        g_autoptr(GString) escaped = g_string_new(text + (text_index == 0));
        g_string_replace(escaped, "@", "@@", 0);
        g_string_append_printf(format, "%s%s", text_index ? "@" : "", escaped->str);
    }
    const Term *code = term_code_of(compiler, origin, TYPE_ANY, format->str,
                                    (const Term *const *)values->pdata, values->len);
    FOR_EACH (const Term, value, values)
        if (value->optional)
            code = term_choice(compiler, origin,
                               term_code(compiler, origin, TYPE_BOOL, "@ == null", value),
                               term_null(compiler, origin), code);
    return code;
}

static const Term *fill_scalar(Recipe *recipe, const YamlNode *node)
{
    Compiler *compiler = recipe->compiler;
    const YamlNode *origin = recipe->element->origin;
    g_autoptr(GPtrArray) texts = strings_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    if (!split_scalar(recipe, node, texts, values))
        return NULL;
    if (*node->text == '=')
        return fill_expression(recipe, texts, values);
    if (values->len == 0)
        return (node->quoted ? term_text : term_plain)(compiler, origin, node->text);
    if (values->len == 1 && !*(char *)texts->pdata[0] && !*(char *)texts->pdata[1])
        return values->pdata[0];
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    FOR_EACH (const char, text, texts) {
        terms_add(parts, term_text(compiler, origin, text));
        if (text_index < values->len)
            terms_add(parts, term_as(compiler, values->pdata[text_index], TYPE_TEXT, "this"));
    }
    return term_join(compiler, origin, parts);
}

static void add_filled(Recipe *recipe, const YamlNode *node, GPtrArray *items)
{
    const Term *item = tosca_recipe_fill(recipe, node);
    if (item)
        terms_add(items, item);
}

static const Term *list_if_any(const Recipe *recipe, const GPtrArray *items)
{
    return items->len ? term_list(recipe->compiler, recipe->element->origin, items) : NULL;
}

static const Term *fill_fields(Recipe *recipe, const YamlNode *node)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    YAML_EACH_FIELD (key, field, node) {
        if (*key->text != '$')
            add_filled(recipe, field, values);
        if (values->len > keys->len)
            terms_add(keys, term_text(recipe->compiler, recipe->element->origin, key->text));
    }
    return keys->len ? term_map(recipe->compiler, recipe->element->origin, keys, values) : NULL;
}

/* Merges maps key by key. For any other value, `over` wins unless it is null. */
static const Term *merge(Compiler *compiler, const Term *base, const Term *over)
{
    if (base && over && base->form == FORM_MAP && over->form == FORM_CODE)
        return term_code(compiler, over->origin, TYPE_MAP, "merge(@, @)", base, over);
    if (base && over && base->form == FORM_CODE && over->form == FORM_MAP)
        return term_code(compiler, base->origin, TYPE_MAP, "merge(@, @)", base, over);
    if (!base || !over || base->form != FORM_MAP || over->form != FORM_MAP)
        return over && (!base || over->form != FORM_NULL) ? over : base;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    FOR_EACH (const Term, key, base->keys) {
        terms_add(keys, key);
        terms_add(values,
                  merge(compiler, base->items->pdata[key_index], term_member(over, key->text)));
    }
    FOR_EACH (const Term, key, over->keys) {
        if (term_member(base, key->text))
            continue;
        terms_add(keys, key);
        terms_add(values, over->items->pdata[key_index]);
    }
    return term_map(compiler, over->origin, keys, values);
}

static const Term *fill_choice(Recipe *recipe, const YamlNode *node)
{
    Compiler *compiler = recipe->compiler;
    const GPtrArray *parts = tosca_list_at(node, "$if");
    if (parts->len != 2 && parts->len != 3)
        return tosca_error(compiler, node, "write $if: [CONDITION, THEN, ELSE]");
    const YamlNode *otherwise = parts->len == 3 ? parts->pdata[2] : NULL;
    const Term *test = tosca_recipe_fill(recipe, parts->pdata[0]);
    test = test ? term_is_given(compiler, test) : NULL;
    if (!test || test->form == FORM_SCALAR)
        return tosca_recipe_fill(recipe, term_is_true(test) ? parts->pdata[1] : otherwise);
    const Term *yes = tosca_recipe_fill(recipe, parts->pdata[1]);
    const Term *no = tosca_recipe_fill(recipe, otherwise);
    const Term *null = term_null(compiler, recipe->element->origin);
    return term_choice(compiler, recipe->element->origin, test, yes ? yes : null, no ? no : null);
}

/* An option that may turn out to be null falls back on the rest. */
static const Term *fill_first(Recipe *recipe, const GPtrArray *options, guint from)
{
    Compiler *compiler = recipe->compiler;
    const Term *first = NULL;
    while (!first && from < options->len)
        first = tosca_recipe_fill(recipe, options->pdata[from++]);
    const Term *rest = first && first->optional ? fill_first(recipe, options, from) : NULL;
    if (!rest)
        return first;
    const Term *there = first->exists
                            ? first->exists
                            : term_code(compiler, first->origin, TYPE_BOOL, "@ != null", first);
    Term *result = term_copy(compiler, term_choice(compiler, first->origin, there, first, rest),
                             first->origin);
    result->optional = rest->optional;
    return result;
}

static const Term *fill_body(Recipe *recipe, const YamlNode *node)
{
    const Term *result = NULL;
    if (yaml_get(node, "$value"))
        return tosca_recipe_fill(recipe, yaml_get(node, "$value"));
    if (yaml_get(node, "$if"))
        return fill_choice(recipe, node);
    if (yaml_get(node, "$json")) {
        result = tosca_recipe_fill(recipe, yaml_get(node, "$json"));
        return result ? term_code(recipe->compiler, recipe->element->origin, TYPE_TEXT,
                                  "jsonencode(@)", result)
                      : NULL;
    }
    if ((result = fill_first(recipe, tosca_list_at(node, "$first"), 0)))
        return result;
    FOR_EACH (const YamlNode, layer, tosca_list_at(node, "$merge"))
        result = merge(recipe->compiler, result, tosca_recipe_fill(recipe, layer));
    return result ? result : fill_fields(recipe, node);
}

static const Term *fill_map(Recipe *recipe, const YamlNode *node)
{
    static const char *const words[] = {"$when",  "$each",  "$value", "$json",
                                        "$first", "$merge", "$if",    NULL};
    YAML_EACH_FIELD (key, field, node)
        if (*key->text == '$' && !g_strv_contains(words, key->text))
            return tosca_error(recipe->compiler, key, "the table has no word '%s'", key->text);
    if (yaml_get(node, "$when") && !tosca_recipe_setting(recipe, yaml_get(node, "$when")))
        return NULL;
    if (!yaml_get(node, "$each"))
        return fill_body(recipe, node);
    const Setting *list = tosca_recipe_setting(recipe, yaml_get(node, "$each"));
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    Recipe inner = *recipe;
    for (guint i = 0; list && list->members && i < list->members->len; i++) {
        inner.item = list->members->pdata[i];
        const Term *item = fill_body(&inner, node);
        if (item)
            terms_add(items, item);
    }
    return list_if_any(recipe, items);
}

const Term *tosca_recipe_fill(Recipe *recipe, const YamlNode *node)
{
    if (!node || node->kind == YAML_NULL || tosca_gave_up(recipe->compiler))
        return NULL;
    guint used = recipe->used ? recipe->used->len : 0;
    const Term *result = NULL;
    if (node->kind == YAML_LIST) {
        g_autoptr(GPtrArray) items = g_ptr_array_new();
        FOR_EACH (const YamlNode, item, node->items)
            add_filled(recipe, item, items);
        result = list_if_any(recipe, items);
    } else {
        result = node->text ? fill_scalar(recipe, node) : fill_map(recipe, node);
    }
    /* The settings in a $if count as used even if the condition leaves the value out. */
    if (!result && recipe->used && !yaml_get(node, "$if"))
        g_ptr_array_set_size(recipe->used, (int)used);
    return result;
}
