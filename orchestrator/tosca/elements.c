#include "tosca/elements.h"

#include "tosca/attributes.h"
#include "tosca/batch.h"
#include "tosca/blocks.h"
#include "tosca/operations.h"
#include "tosca/properties.h"

void tosca_element_set_type(Compiler *compiler, Element *element, TablePart part, const char *name,
                            const YamlNode *origin)
{
    const char *rest = tosca_without_vendor(name);
    element->type = tosca_table_need(compiler, part, name, origin);
    element->type_name = element->type ? g_strdup(rest ? rest : name) : NULL;
}

EvalScope tosca_element_scope(Compiler *compiler, const Element *element)
{
    return (EvalScope){compiler, PLACE_ELEMENT,
                       .properties = yaml_get(element->type, "properties")};
}

static void read_type(Compiler *compiler, Element *element, TablePart part, const YamlNode *node)
{
    const YamlNode *type = yaml_get(node, "type");
    if (type && type->text)
        tosca_element_set_type(compiler, element, part, type->text, type);
    else
        tosca_error(compiler, element->origin, "'%s' needs a type, such as HuaweiCloud.%s",
                    element->name, part == TABLE_POLICIES ? "AntiDDos.Service" : "VPC.VPC");
}

static const Term *read_properties(Compiler *compiler, const Element *element, const YamlNode *node)
{
    const YamlNode *properties = yaml_get(node, "properties");
    return properties ? tosca_evaluate(tosca_element_scope(compiler, element), properties)
                      : term_null(compiler, element->origin);
}

static void read_condition(Compiler *compiler, Element *element, const YamlNode *node)
{
    const YamlNode *condition = yaml_get(node, "condition");
    if (condition)
        element->guard =
            tosca_test((EvalScope){.compiler = compiler, .place = PLACE_CONDITION}, condition);
}

/* Returns `properties`, with the property `key` referring to `other` if it was not set. */
static const Term *link_property(Compiler *compiler, const Element *element, const Term *properties,
                                 const YamlNode *key, const Term *other)
{
    const YamlNode *rules = yaml_get(element->type, "properties");
    if (!tosca_rule_at(rules, key->text)) {
        g_autoptr(GPtrArray) known = g_ptr_array_new();
        g_ptr_array_add(known, "dependency");
        YAML_EACH_FIELD (name, rule, rules)
            g_ptr_array_add(known, (char *)name->text);
        tosca_unknown(compiler, key, "requirement", key->text, known);
    }
    if (!yaml_get(rules, key->text) ||
        (properties->form != FORM_MAP && properties->form != FORM_NULL))
        return properties;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    if (properties->form == FORM_MAP && tosca_spend(compiler, key, properties->keys->len)) {
        g_ptr_array_extend(keys, properties->keys, NULL, NULL);
        g_ptr_array_extend(values, properties->items, NULL, NULL);
    }
    FOR_EACH (const Term, given, keys)
        if (g_ascii_strcasecmp(given->text, key->text) == 0)
            return properties;
    EvalScope scope = {compiler, PLACE_ELEMENT, .receiver = key->text,
                       .referent = tosca_text_at(yaml_get(rules, key->text), "reference")};
    terms_add(keys, term_text(compiler, key, key->text));
    terms_add(values, tosca_reference(scope, other));
    return term_map(compiler, properties->origin, keys, values);
}

static const Term *read_requirement(Compiler *compiler, Element *element, const Term *properties,
                                    const YamlNode *key, const YamlNode *link)
{
    static const char *const keys[] = {"node", "relationship", NULL};
    if (!link->text && !tosca_check_keys(compiler, link, "a requirement", keys))
        return properties;
    const YamlNode *node = link->text ? link : yaml_get(link, "node");
    if (!node) {
        tosca_error(compiler, key, "write the requirement as %s: {node: ELEMENT}", key->text);
        return properties;
    }
    const Term *name = tosca_constant(compiler, node);
    const Element *other = tosca_element_named(compiler, name);
    if (other)
        tosca_element_wait(compiler, element, other);
    if (!element->type || g_ascii_strcasecmp(key->text, "dependency") == 0)
        return properties;
    return link_property(compiler, element, properties, key, name);
}

static const Term *read_requirements(Compiler *compiler, Element *element, const Term *properties,
                                     const YamlNode *node)
{
    static const char usage[] =
        "'requirements' must be a list, as in [dependency: {node: ELEMENT}]";
    const YamlNode *requirements = yaml_get(node, "requirements");
    if (requirements && requirements->kind != YAML_LIST)
        tosca_error(compiler, requirements, usage);
    FOR_EACH (const YamlNode, item, tosca_list_at(node, "requirements")) {
        if (item->kind != YAML_MAP)
            tosca_error(compiler, item, usage);
        YAML_EACH_FIELD (key, link, item)
            if (!tosca_gave_up(compiler))
                properties = read_requirement(compiler, element, properties, key, link);
    }
    return properties;
}

void tosca_element_build(Compiler *compiler, Entry *entry)
{
    static const char *const keys[] = {
        "type", "properties", "requirements", "condition", "metadata", "description", NULL};
    if (!tosca_check_keys(compiler, entry->node, "an element", keys))
        return;
    g_autoptr(Element) element = tosca_element_new(entry->key->text, entry->label, entry->key);
    read_type(compiler, element, TABLE_ELEMENTS, entry->node);
    read_condition(compiler, element, entry->node);
    const Term *properties = read_properties(compiler, element, entry->node);
    properties = read_requirements(compiler, element, properties, entry->node);
    if (tosca_rule_says(element->type, "batch"))
        tosca_batch_expand(compiler, element, properties);
    else if (element->type && !compiler->scanned)
        tosca_element_emit(compiler, element, properties);
    if (!compiler->scanned)
        entry->element = g_steal_pointer(&element);
}

/* Returns, as a list, the target's first attribute among those that the policy's row accepts. */
static const Term *read_target(Compiler *compiler, const Element *policy, const Element *target,
                               const YamlNode *origin)
{
    FOR_EACH (const YamlNode, attribute, tosca_list_at(policy->type, "targets"))
        if (attribute->text && tosca_has_attribute(target, attribute->text))
            return term_as(compiler, tosca_attribute(compiler, target, attribute->text, origin),
                           TYPE_LIST, "a target");
    return tosca_error(compiler, origin, "%s cannot apply to '%s', which is a %s",
                       policy->type_name, target->name, target->type_name);
}

static void apply_policy(Compiler *compiler, const Element *policy, const Term *properties,
                         const YamlNode *name)
{
    const Element *target = tosca_element_named(compiler, tosca_constant(compiler, name));
    if (!target || !policy->type)
        return;
    g_autofree char *label = g_strconcat(policy->label, "_", target->label, NULL);
    g_autoptr(Element) element = tosca_element_new(policy->name, label, policy->origin);
    element->type = policy->type;
    element->type_name = g_strdup(policy->type_name);
    element->guard = policy->guard;
    element->target = read_target(compiler, policy, target, name);
    tosca_element_emit(compiler, element, properties);
}

void tosca_policy_build(Compiler *compiler, Entry *entry)
{
    static const char *const keys[] = {"type",     "properties",  "targets", "condition",
                                       "metadata", "description", NULL};
    if (!tosca_check_keys(compiler, entry->node, "a policy", keys))
        return;
    g_autoptr(Element) policy = tosca_element_new(entry->key->text, entry->label, entry->key);
    read_type(compiler, policy, TABLE_POLICIES, entry->node);
    read_condition(compiler, policy, entry->node);
    const Term *properties = read_properties(compiler, policy, entry->node);
    const GPtrArray *targets = tosca_list_at(entry->node, "targets");
    if (targets->len == 0)
        tosca_error(compiler, entry->key, "the policy '%s' needs targets: [ELEMENT...]",
                    policy->name);
    FOR_EACH (const YamlNode, name, targets)
        apply_policy(compiler, policy, properties, name);
}
