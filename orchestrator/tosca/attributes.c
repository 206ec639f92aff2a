#include "tosca/attributes.h"

#include "tosca/blocks.h"
#include "tosca/section.h"
#include "tosca/table.h"

#include <string.h>

/* Matches any name in the table, since a nested stack's outputs are unknown when compiling. */
#define ANY_NAME "*"

const Element *tosca_element_named(Compiler *compiler, const Term *name)
{
    const Entry *entry = tosca_section_need(compiler, &compiler->elements, name);
    return entry && entry->element && entry->element->type ? entry->element : NULL;
}

bool tosca_has_attribute(const Element *element, const char *name)
{
    if (element->copies->len)
        return tosca_has_attribute(element->copies->pdata[0], name);
    return yaml_get(yaml_get(element->type, "attributes"), name) != NULL;
}

static bool is_document(const YamlNode *rule)
{
    return tosca_rule_says(rule, "document");
}

/* Tofu keeps an attribute sensitive if the argument at its path was. A whole document, or a nested
   stack's output, may contain any of the arguments. */
static bool is_secret(const Block *block, const YamlNode *rule, const char *path)
{
    const Term *argument = block->arguments;
    g_auto(GStrv) steps = g_strsplit(is_document(rule) ? "" : path, ".", -1);
    for (char **step = steps; *step && argument && argument->form == FORM_MAP; step++) {
        (*step)[strcspn(*step, "[")] = '\0';
        argument = term_member(argument, *step);
    }
    return argument && argument->secret;
}

static Term *reading(Compiler *compiler, const YamlNode *origin, const Block *block,
                     const YamlNode *rule, const char *path, bool of_all)
{
    g_autofree char *code = g_strconcat(block->address, of_all ? "[*]." : ".", path, NULL);
    Term *term = term_name(compiler, origin, of_all ? TYPE_LIST : TYPE_ANY, code);
    term->late = true;
    term->secret = is_secret(block, rule, path);
    return term;
}

static const Term *of_block(Compiler *compiler, const Block *block, const YamlNode *rule,
                            const char *path, const YamlNode *origin, bool as_list)
{
    const Term *all = reading(compiler, origin, block, rule, path, true);
    if (as_list || tosca_rule_says(rule, "list") ||
        (block->count && block->count->form == FORM_SCALAR && block->count->most > 1))
        return all;
    Term *one = reading(compiler, origin, block, rule, path, false);
    if (block->count)
        one = term_copy(compiler, term_code(compiler, origin, TYPE_ANY, "try(one(@), @)", all, all),
                        origin);
    else if (block->guard)
        one = term_copy(compiler, term_code(compiler, origin, TYPE_ANY, "one(@)", all), origin);
    one->optional = block->guard != NULL;
    one->exists = block->guard;
    /* A document may itself be a list or a map, so it must not pass for the list of resources. */
    if (!is_document(rule))
        one->as_list = all;
    return one;
}

static const Term *of_element(Compiler *compiler, const Element *element, const char *name,
                              const YamlNode *origin, bool as_list)
{
    const YamlNode *rules = yaml_get(element->type, "attributes");
    const YamlNode *rule =
        yaml_get(rules, name) ? yaml_get(rules, name) : yaml_get(rules, ANY_NAME);
    const char *path = rule && rule->text ? rule->text : tosca_text_at(rule, "get");
    g_autofree char *label = tosca_label(name);
    if (!path || !label) {
        g_autofree char *what = g_strconcat("attribute of ", element->type_name, NULL);
        return tosca_unknown_key(compiler, origin, what, name, rules);
    }
    const char *source = tosca_text_at(rule, "block");
    const Block *block = tosca_block_named(element, source ? source : MAIN_BLOCK);
    if (!block && !element->flawed)
        return tosca_error(compiler, origin, "'%s' has no %s with the properties that it is given",
                           element->name, name);
    if (!block)
        return &TERM_BROKEN;
    g_autofree char *named = g_str_has_suffix(path, ANY_NAME)
                                 ? g_strdup_printf("%.*s%s", (int)strlen(path) - 1, path, label)
                                 : g_strdup(path);
    return of_block(compiler, block, rule, named, origin, as_list);
}

const Term *tosca_attribute(Compiler *compiler, const Element *element, const char *name,
                            const YamlNode *origin)
{
    if (!tosca_rule_says(element->type, "batch"))
        return of_element(compiler, element, name, origin, false);
    if (element->flawed)
        return &TERM_BROKEN;
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    FOR_EACH (const Element, copy, element->copies) {
        const Term *list = of_element(compiler, copy, name, origin, true);
        if (list->form == FORM_BROKEN)
            return list;
        terms_add(lists, list);
    }
    return term_code_between(compiler, origin, TYPE_LIST, (const char *[]){"concat(", ", ", ")"},
                             lists);
}

const Term *tosca_reference(EvalScope scope, const Term *name)
{
    const Element *element = tosca_element_named(scope.compiler, name);
    if (!element)
        return &TERM_BROKEN;
    g_autofree char *receiver = g_ascii_strdown(scope.receiver ? scope.receiver : "", -1);
    bool wants_name = g_str_has_suffix(receiver, "name") || g_str_has_suffix(receiver, "names");
    const char *attribute = wants_name ? "refName" : "refID";
    if (scope.referent && tosca_has_attribute(element, scope.referent))
        attribute = scope.referent;
    if (!tosca_has_attribute(element, attribute) && !element->flawed)
        return tosca_error(scope.compiler, name->origin,
                           "'%s' has no %s for get_reference to give; use get_attribute",
                           element->name, attribute);
    return tosca_attribute(scope.compiler, element, attribute, name->origin);
}
