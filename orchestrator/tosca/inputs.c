#include "tosca/inputs.h"

#include "tosca/blocks.h"
#include "tosca/constraints.h"
#include "tosca/evaluate.h"
#include "tosca/operations.h"
#include "tosca/render.h"
#include "tosca/table.h"

#include <math.h>

typedef struct {
    const char *name;
    const char *terraform;
    TermType type;
    bool secret;
} InputType;

/* A default value implies the first row with its TermType. */
static const InputType TYPES[] = {
    {"string", "string", TYPE_TEXT, false},    {"float", "number", TYPE_NUMBER, false},
    {"integer", "number", TYPE_NUMBER, false}, {"boolean", "bool", TYPE_BOOL, false},
    {"password", "string", TYPE_TEXT, true},   {"secret", "string", TYPE_TEXT, true},
    {"ip", "string", TYPE_TEXT, false},        {"enum", "string", TYPE_TEXT, false},
    {"list", "any", TYPE_LIST, false},         {"map", "any", TYPE_MAP, false},
};

bool tosca_flag(Compiler *compiler, const YamlNode *map, const char *key, bool fallback)
{
    const YamlNode *node = yaml_get(map, key);
    g_autofree char *what = g_strconcat("'", key, "'", NULL);
    return node ? term_is_true(term_as(compiler, tosca_constant(compiler, node), TYPE_BOOL, what))
                : fallback;
}

void tosca_copy_description(Compiler *compiler, const YamlNode *map, json_t *block)
{
    const YamlNode *node = yaml_get(map, "description");
    if (node && !node->text)
        tosca_error(compiler, node, "a description must be text; put it in quotes");
    if (node && node->text)
        json_put_text(block, "description", term_text(compiler, node, node->text)->text);
}

static bool asks_for_text(Compiler *compiler, const YamlNode *constraints)
{
    FOR_EACH (const YamlNode, value, tosca_list_at(constraints, "valid_values"))
        if (value->text && term_plain(compiler, value, value->text)->type == TYPE_TEXT)
            return true;
    return yaml_get(constraints, "min_length") || yaml_get(constraints, "max_length") ||
           yaml_get(constraints, "regex");
}

/* A fractional default implies text: it is often a version, and 8.0 must not become 8. */
static TermType implied_type(Compiler *compiler, const Term *fallback, const YamlNode *constraints)
{
    gint64 whole = 0;
    if (tosca_constraints_are_numeric(constraints))
        return TYPE_NUMBER;
    if (!fallback || fallback->type == TYPE_ANY)
        return TYPE_TEXT;
    if (fallback->type == TYPE_NUMBER &&
        (asks_for_text(compiler, constraints) || !term_to_integer(fallback, &whole)))
        return TYPE_TEXT;
    return fallback->type;
}

static const InputType *find_type(Compiler *compiler, const YamlNode *node, TermType implied)
{
    const char *name = node && node->text ? node->text : "";
    /* The console has pickers, such as HuaweiCloud.ECS.Image.Id, which all give text. */
    if (tosca_without_vendor(name))
        return &TYPES[0];
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++) {
        if (node ? g_ascii_strcasecmp(TYPES[i].name, name) == 0 : TYPES[i].type == implied)
            return &TYPES[i];
        g_ptr_array_add(known, (char *)TYPES[i].name);
    }
    tosca_unknown(compiler, node, "type of input", name, known);
    return NULL;
}

static void require_type(Compiler *compiler, const Entry *entry, const InputType *type,
                         Constrained *subject)
{
    const Term *variable = subject->variable;
    const char *known =
        subject->known && subject->known->form == FORM_SCALAR ? subject->known->text : NULL;
    if (g_str_equal(type->name, "integer"))
        tosca_require(
            compiler, subject, known && floor(subject->known->most) < subject->known->most,
            term_code(compiler, entry->key, TYPE_BOOL, "floor(@) == @", variable, variable),
            "be a whole number");
    if (g_str_equal(type->name, "ip"))
        tosca_require(
            compiler, subject, known && !g_hostname_is_ip_address(known),
            term_code(compiler, entry->key, TYPE_BOOL, "can(cidrhost(\"${@}/32\", 0))", variable),
            "be an IP address");
    if (g_str_equal(type->name, "enum") &&
        !yaml_get(yaml_get(entry->node, "constraints"), "valid_values"))
        tosca_error(compiler, entry->key, "%s is an enum, so it needs the constraint valid_values",
                    subject->what);
}

static void warn_of_differences(Compiler *compiler, const Entry *entry)
{
    const char *name = entry->key->text;
    if (!g_str_equal(name, entry->label))
        tosca_warn(compiler, entry->key,
                   "Terraform allows no variable named '%s', so set this input as '%s'", name,
                   entry->label);
    if (tosca_flag(compiler, entry->node, "immutable", false))
        tosca_warn(compiler, entry->key,
                   "the input '%s' is immutable, but Terraform lets any variable change", name);
}

void tosca_input_build(Compiler *compiler, Entry *entry)
{
    static const char *const keys[] = {"type",      "default",   "constraints", "description",
                                       "label",     "invisible", "required",    "advanced",
                                       "immutable", NULL};
    const YamlNode *node = entry->node;
    if (!tosca_check_keys(compiler, node, "an input", keys))
        return;
    const YamlNode *constraints = yaml_get(node, "constraints");
    const Term *fallback =
        yaml_get(node, "default") ? tosca_constant(compiler, yaml_get(node, "default")) : NULL;
    bool is_password = g_hash_table_contains(compiler->passwords, entry->key->text);
    const InputType *type =
        find_type(compiler, yaml_get(node, "type"),
                  is_password ? TYPE_TEXT : implied_type(compiler, fallback, constraints));
    if (!type)
        return;
    g_autofree char *what = g_strdup_printf("the input '%s'", entry->key->text);
    g_autofree char *of_default = g_strconcat("the default of ", what, NULL);
    g_autofree char *code = g_strconcat("var.", entry->label, NULL);
    Term *variable = term_name(compiler, entry->key, type->type, code);
    variable->secret =
        tosca_flag(compiler, node, "invisible", false) || type->secret || is_password;
    variable->input = entry;
    variable->optional = !tosca_flag(compiler, node, "required", true) && !fallback;
    g_autoptr(json_t) validations = json_array();
    Constrained subject = {what,
                           type->type,
                           fallback ? term_as(compiler, fallback, type->type, of_default) : NULL,
                           variable,
                           validations,
                           INFINITY};
    require_type(compiler, entry, type, &subject);
    tosca_constrain(compiler, constraints, &subject);
    variable->most = subject.most;
    entry->term = variable;
    entry->data = subject.known;
    warn_of_differences(compiler, entry);

    json_t *block = json_pack("{ss}", "type", type->terraform);
    tosca_copy_description(compiler, node, block);
    if (subject.known || variable->optional)
        json_object_set_new(block, "default",
                            subject.known ? term_to_constant(compiler, subject.known)
                                          : json_null());
    if (variable->secret)
        json_object_set_new(block, "sensitive", json_true());
    if (json_array_size(validations))
        json_object_set(block, "validation", validations);
    tosca_declare(compiler, entry->key, "variable", NULL, entry->label, block, false);
}

const Term *tosca_input_pin(Compiler *compiler, const Term *value, const char *what)
{
    Entry *entry = value->input;
    if (!entry || !entry->data || entry->data->form != FORM_SCALAR || value->secret)
        return value;
    tosca_warn(compiler, value->origin,
               "%s must be known when compiling, so the input '%s' can only have its default", what,
               entry->key->text);
    json_t *block = json_object_get(json_object_get(compiler->output, "variable"), entry->label);
    if (block && !entry->pinned) {
        if (!json_object_get(block, "validation"))
            json_object_set_new(block, "validation", json_array());
        g_autofree char *name = g_strdup_printf("the input '%s'", entry->key->text);
        Constrained subject = {
            name,    value->type, entry->data, entry->term, json_object_get(block, "validation"),
            INFINITY};
        tosca_require(
            compiler, &subject, false,
            term_code(compiler, entry->key, TYPE_BOOL, "@ == @", entry->term, entry->data),
            "keep its default, which was compiled in; change it in the template");
    }
    entry->pinned = true;
    return term_copy(compiler, entry->data, value->origin);
}

static const Term *parameter(Compiler *compiler, const YamlNode *rule, const YamlNode *origin)
{
    const char *variable = tosca_text_at(rule, "variable");
    const char *source = tosca_text_at(rule, "data");
    const YamlNode *value = yaml_get(rule, "value");
    if (!variable && !source)
        return value ? term_copy(compiler, tosca_constant(compiler, value), origin)
                     : term_null(compiler, origin);
    if (variable && !g_hash_table_contains(compiler->inputs.by_name, variable)) {
        json_t *block = json_pack("{ss}", "type", "string");
        tosca_copy_description(compiler, rule, block);
        tosca_declare(compiler, origin, "variable", NULL, variable, block, true);
    } else if (!variable) {
        tosca_require_provider(compiler, source);
        tosca_declare(compiler, origin, "data", source, "current", json_object(), true);
    }
    g_autofree char *code =
        variable ? g_strconcat("var.", variable, NULL)
                 : g_strconcat("data.", source, ".current.", tosca_text_at(rule, "get"), NULL);
    return term_name(compiler, origin, TYPE_TEXT, code);
}

const Term *tosca_input(Compiler *compiler, const Term *name)
{
    if (name->form == FORM_SCALAR && tosca_without_vendor(name->text) &&
        !g_hash_table_contains(compiler->inputs.by_name, name->text)) {
        const YamlNode *rule =
            tosca_table_need(compiler, TABLE_PARAMETERS, name->text, name->origin);
        return rule ? parameter(compiler, rule, name->origin) : &TERM_BROKEN;
    }
    const Entry *entry = tosca_section_need(compiler, &compiler->inputs, name);
    return entry ? term_copy(compiler, entry->term, name->origin) : &TERM_BROKEN;
}
