#include "tosca/properties.h"

#include "tosca/blocks.h"
#include "tosca/constraints.h"
#include "tosca/evaluate.h"
#include "tosca/inputs.h"
#include "tosca/operations.h"
#include "tosca/recipe.h"
#include "tosca/section.h"
#include "tosca/table.h"

#include <math.h>
#include <string.h>

typedef struct {
    Compiler *compiler;
    const Element *element;
} Reader;

void tosca_setting_free(Setting *setting)
{
    g_free(setting->path);
    g_clear_pointer(&setting->members, g_ptr_array_unref);
    g_free(setting);
}

const Setting *tosca_setting_at(const Setting *parent, const char *path)
{
    size_t length = strcspn(path, ".");
    if (!parent || !parent->members)
        return NULL;
    FOR_EACH (const Setting, member, parent->members)
        if (member->name && strncmp(member->name, path, length) == 0 && !member->name[length])
            return path[length] ? tosca_setting_at(member, path + length + 1) : member;
    return NULL;
}

const YamlNode *tosca_rule_at(const YamlNode *rules, const char *path)
{
    g_autofree char *first = g_strndup(path, strcspn(path, "."));
    const YamlNode *rule = yaml_get(rules, first);
    if (!rule || !path[strlen(first)])
        return rule;
    const YamlNode *holder = yaml_get(rule, "items") ? yaml_get(rule, "items") : rule;
    return tosca_rule_at(yaml_get(holder, "fields"), path + strlen(first) + 1);
}

/* Kubernetes reads YAML 1.1, in which a file mode such as 0644 is an octal number. */
static const Term *read_octals(Compiler *compiler, const Term *term)
{
    gint64 number = 0;
    if (term->form == FORM_SCALAR && *term->text == '0' && !term->origin->quoted &&
        g_strcmp0(term->origin->text, term->text) == 0 &&
        g_ascii_string_to_signed(term->text, 8, 0, G_MAXINT32, &number, NULL))
        return term_integer(compiler, term->origin, number);
    if ((term->form != FORM_LIST && term->form != FORM_MAP) ||
        !tosca_spend(compiler, term->origin, sizeof(Term *) * term->items->len))
        return term;
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    bool changed = false;
    FOR_EACH (const Term, item, term->items) {
        terms_add(items, read_octals(compiler, item));
        changed |= items->pdata[item_index] != item;
    }
    if (!changed)
        return term;
    return term->keys ? term_map(compiler, term->origin, term->keys, items)
                      : term_list(compiler, term->origin, items);
}

/* Renames the map's keys to the names that the nested template's variables have in Terraform. */
static const Term *read_variables(Compiler *compiler, const Term *map)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    FOR_EACH (const Term, key, map->keys) {
        g_autofree char *label = tosca_label(key->text);
        terms_add(keys, label ? term_text(compiler, key->origin, label)
                              : tosca_error(compiler, key->origin, "'%s' cannot name an input",
                                            key->text));
    }
    return term_map(compiler, map->origin, keys, map->items);
}

/* Converts a list of {key, value} to a map. */
static const Term *read_pairs(Compiler *compiler, const Term *list, const char *what)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    FOR_EACH (const Term, pair, list->items) {
        const Term *key = term_member(pair, "key");
        if (pair->form == FORM_BROKEN)
            return pair;
        if (!key || !term_member(pair, "value") || pair->keys->len != 2)
            return tosca_error(compiler, pair->origin,
                               "each item of %s must have a 'key', a 'value' and nothing else",
                               what);
        if (!term_as_name(compiler, key, "a key"))
            return &TERM_BROKEN;
        terms_add(keys, term_text(compiler, key->origin, key->text));
        terms_add(values, term_member(pair, "value"));
    }
    return term_map(compiler, list->origin, keys, values);
}

static const Term *convert(Compiler *compiler, const Term *value, const char *type,
                           const char *what)
{
    if (g_str_equal(type, "password") && value->input && !value->secret)
        g_hash_table_add(compiler->passwords, (char *)value->input->key->text);
    if (g_str_equal(type, "string") || g_str_equal(type, "password"))
        return term_as(compiler, value, TYPE_TEXT, what);
    if (g_str_equal(type, "boolean"))
        return term_as(compiler, value, TYPE_BOOL, what);
    if (g_str_equal(type, "pairs") && value->form == FORM_LIST)
        return read_pairs(compiler, value, what);
    if (g_str_equal(type, "integer"))
        return term_as_integer(compiler, value, what);
    if (g_str_equal(type, "float"))
        return term_as(compiler, value, TYPE_NUMBER, what);
    if (!g_str_equal(type, "list"))
        return term_as(compiler, value, g_str_equal(type, "any") ? TYPE_ANY : TYPE_MAP, what);
    if (value->type == TYPE_LIST || value->as_list || value->form == FORM_BROKEN)
        return term_as(compiler, value, TYPE_LIST, what);
    /* A single value stands for a list of one item. */
    if (value->form == FORM_CODE && (value->optional || value->type == TYPE_ANY))
        return term_code(compiler, value->origin, TYPE_LIST, "@[*]", value);
    return term_list(compiler, value->origin, &(GPtrArray){(gpointer *)&value, 1});
}

static const Term *rename_value(Compiler *compiler, const Term *value, const YamlNode *names)
{
    if (value->form == FORM_SCALAR) {
        const YamlNode *name = yaml_get(names, value->text);
        return name ? term_copy(compiler, tosca_constant(compiler, name), value->origin) : value;
    }
    if (value->form == FORM_BROKEN)
        return value;
    const Term *table = tosca_constant(compiler, names);
    Term *renamed = term_copy(
        compiler,
        term_code(compiler, value->origin, TYPE_ANY, "try(@[lower(@)], @)", table, value, value),
        value->origin);
    renamed->optional = value->optional;
    return renamed;
}

static Setting *read_setting(const Reader *reader, const YamlNode *rule, const Term *value,
                             const char *path);

static void read_items(const Reader *reader, Setting *setting, const YamlNode *rule)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    setting->members = list_new(tosca_setting_free);
    FOR_EACH (const Term, item, setting->value->items) {
        if (item->form == FORM_NULL || tosca_gave_up(reader->compiler))
            continue;
        Setting *member = read_setting(reader, rule, item, setting->path);
        g_ptr_array_add(setting->members, member);
        terms_add(values, member->value);
    }
    setting->value = term_list(reader->compiler, setting->value->origin, values);
}

/* Properties match in any letter case. */
static const Term *find_field(Compiler *compiler, const Term *map, const char *name)
{
    const Term *found = NULL;
    for (guint i = 0; map->form == FORM_MAP && i < map->keys->len; i++) {
        const Term *key = map->keys->pdata[i];
        if (g_ascii_strcasecmp(key->text, name) != 0)
            continue;
        if (found)
            tosca_error(compiler, key->origin, "the key '%s' occurs twice; keep one", key->text);
        found = map->items->pdata[i];
    }
    return found && found->form != FORM_NULL ? found : NULL;
}

static bool is_empty_text(const Term *term)
{
    return term && term->form == FORM_SCALAR && !*term->text;
}

/* In AOS, empty text asks for the default. */
static const Term *or_default(const Reader *reader, const YamlNode *rule, const Term *given)
{
    bool may_be_empty = given && given->input && is_empty_text(given->input->data);
    if (!yaml_get(rule, "default") ||
        (given && !given->optional && !may_be_empty && !is_empty_text(given)))
        return given;
    Recipe recipe = {.compiler = reader->compiler, .element = reader->element};
    const Term *fallback = tosca_recipe_fill(&recipe, yaml_get(rule, "default"));
    if (!given || !fallback || is_empty_text(given))
        return fallback;
    return term_code(reader->compiler, given->origin, given->type,
                     may_be_empty ? "@ == \"\" ? @ : @" : "@ == null ? @ : @", given, fallback,
                     given);
}

static Setting *read_field(const Reader *reader, const Setting *parent, const char *name,
                           const YamlNode *rule)
{
    Compiler *compiler = reader->compiler;
    g_autofree char *path = g_strconcat(parent->path, *parent->path ? "." : "", name, NULL);
    const Term *given = find_field(compiler, parent->value, name);
    const Term *value = or_default(reader, rule, given);
    if (!value && tosca_rule_is_required(rule))
        tosca_error(compiler, *parent->path ? parent->value->origin : reader->element->origin,
                    "%s needs the property '%s'", reader->element->type_name, path);
    if (!value)
        return NULL;
    Setting *setting = read_setting(reader, rule, value, path);
    setting->name = name;
    setting->is_default = !given;
    return setting;
}

static void read_fields(const Reader *reader, Setting *setting, const YamlNode *rules)
{
    Compiler *compiler = reader->compiler;
    const Term *map = setting->value;
    g_autofree char *what = g_strconcat("property of ", reader->element->type_name,
                                        *setting->path ? "'s " : "", setting->path, NULL);
    for (guint i = 0; map->form == FORM_MAP && i < map->keys->len; i++) {
        const Term *key = map->keys->pdata[i];
        if (!yaml_has(rules, key->text) && !tosca_gave_up(compiler))
            tosca_unknown_key(compiler, key->origin, what, key->text, rules);
    }
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    setting->members = list_new(tosca_setting_free);
    YAML_EACH_FIELD (name, rule, rules) {
        Setting *member = read_field(reader, setting, name->text, rule);
        if (!member)
            continue;
        g_ptr_array_add(setting->members, member);
        terms_add(keys, term_text(compiler, map->origin, name->text));
        terms_add(values, member->value);
    }
    setting->value = term_map(compiler, map->origin, keys, values);
}

static const Term *check_value(Compiler *compiler, const YamlNode *rule, const Term *value,
                               const char *type, const char *what)
{
    const char *reason = tosca_text_at(rule, "unsupported");
    if (reason && value->form != FORM_BROKEN)
        return tosca_error(compiler, value->origin, "%s has no equivalent in Terraform: %s", what,
                           reason);
    if (tosca_text_at(rule, "ignored"))
        tosca_warn(compiler, value->origin, "%s has no effect: %s", what,
                   tosca_text_at(rule, "ignored"));
    if (tosca_rule_says(rule, "literal"))
        value = tosca_input_pin(compiler, value, what);
    value = convert(compiler, value, type, what);
    bool is_code = value->form == FORM_CODE || value->form == FORM_JOIN;
    if (is_code && tosca_rule_says(rule, "literal"))
        return tosca_error(compiler, value->origin,
                           "%s must be known when compiling; write its value out", what);
    if (is_code && (yaml_get(rule, "fields") || yaml_get(yaml_get(rule, "items"), "fields") ||
                    g_str_equal(type, "manifest") || g_str_equal(type, "variables")))
        return tosca_error(compiler, value->origin,
                           "the keys of %s must be known when compiling; write them out, and use "
                           "the function for their values",
                           what);
    if (value->late && tosca_text_at(rule, "early"))
        tosca_warn(compiler, value->origin, "%s comes from another element, but %s", what,
                   tosca_text_at(rule, "early"));
    if (is_code || value->form == FORM_BROKEN)
        return value;
    tosca_constrain(compiler, yaml_get(rule, "constraints"),
                    &(Constrained){what, value->type, value, .most = INFINITY});
    if (g_str_equal(type, "manifest"))
        return read_octals(compiler, value);
    return g_str_equal(type, "variables") ? read_variables(compiler, value) : value;
}

static Setting *read_setting(const Reader *reader, const YamlNode *rule, const Term *value,
                             const char *path)
{
    g_autofree char *type = tosca_rule_type(rule);
    g_autofree char *what = g_strdup_printf("the property '%s'", path);
    Setting *setting = g_new(Setting, 1);
    *setting = (Setting){.path = g_strdup(path),
                         .rule = rule,
                         .value = check_value(reader->compiler, rule, value, type, what)};
    if (setting->value->form == FORM_MAP && yaml_get(rule, "fields"))
        read_fields(reader, setting, yaml_get(rule, "fields"));
    else if (setting->value->form == FORM_LIST && yaml_get(rule, "items"))
        read_items(reader, setting, yaml_get(rule, "items"));
    else if (yaml_get(rule, "rename"))
        setting->value = rename_value(reader->compiler, setting->value, yaml_get(rule, "rename"));
    return setting;
}

static void check_one_of(Compiler *compiler, const Element *element, const Setting *settings)
{
    g_autoptr(GPtrArray) names = strings_new();
    int given = 0;
    int certain = 0;
    FOR_EACH (const YamlNode, name, tosca_list_at(element->type, "one_of")) {
        strings_add(names, name->text ? name->text : "");
        const Setting *setting = tosca_setting_at(settings, names->pdata[name_index]);
        given += setting != NULL;
        certain += setting && !setting->value->optional;
    }
    g_autofree char *all = strings_join(names, ", ");
    if (names->len && (given == 0 || (given > 1 && certain > 0)))
        tosca_error(compiler, element->origin, "%s needs exactly one of: %s", element->type_name,
                    all);
}

Setting *tosca_properties_read(Compiler *compiler, const Element *element, const Term *given)
{
    Setting *settings = g_new(Setting, 1);
    *settings = (Setting){.path = g_strdup(""), .value = given};
    if (given->form == FORM_MAP || given->form == FORM_NULL) {
        read_fields(&(Reader){compiler, element}, settings, yaml_get(element->type, "properties"));
        check_one_of(compiler, element, settings);
    } else if (given->form != FORM_BROKEN) {
        tosca_error(compiler, given->origin, "'properties' must be a map of names and values");
    }
    return settings;
}

void tosca_properties_check_used(Compiler *compiler, const Setting *setting, GHashTable *used)
{
    if (setting->is_default || g_hash_table_contains(used, setting) ||
        tosca_rule_says(setting->rule, "implied") || yaml_get(setting->rule, "ignored") ||
        setting->value->form == FORM_BROKEN)
        return;
    if (setting->members)
        FOR_EACH (const Setting, member, setting->members)
            tosca_properties_check_used(compiler, member, used);
    else if (setting->rule)
        tosca_warn(compiler, setting->value->origin,
                   "the property '%s' has no effect with the others that are given", setting->path);
}
