#include "tosca/table.h"

#include "schema/schema.h"
#include "support/text.h"

#include <string.h>

#define VENDOR "HuaweiCloud."
#define BLOCK_KEYS "resource", "data", "module", "provider", "arguments", "count", "when"

struct ToscaTable {
    GPtrArray *documents; /* earlier documents override later ones */
};

static const char *const PART_KEYS[] = {"providers", "parameters", "elements",
                                        "policies",  "anchors",    NULL};
static const char *const PART_NOUNS[] = {"provider", "pseudo parameter", "type", "type of policy"};

const char *tosca_without_vendor(const char *name)
{
    static const char *const vendors[] = {VENDOR, "Cloud."};
    for (size_t i = 0; i < G_N_ELEMENTS(vendors); i++)
        if (g_ascii_strncasecmp(name, vendors[i], strlen(vendors[i])) == 0)
            return name + strlen(vendors[i]);
    return NULL;
}

static const char *written_type(const YamlNode *rule)
{
    const char *type = rule->text ? rule->text : tosca_text_at(rule, "type");
    return type ? type : "string";
}

char *tosca_rule_type(const YamlNode *rule)
{
    return g_strndup(written_type(rule), strcspn(written_type(rule), "!"));
}

bool tosca_rule_is_required(const YamlNode *rule)
{
    return g_str_has_suffix(written_type(rule), "!");
}

bool tosca_rule_says(const YamlNode *rule, const char *key)
{
    return g_strcmp0(tosca_text_at(rule, key), "true") == 0;
}

typedef bool (*RowCheck)(const YamlNode *row, GError **error);

static bool check_rows(const YamlNode *parent, const char *key, RowCheck check, GError **error)
{
    const YamlNode *rows = yaml_get(parent, key);
    if (rows && rows->kind != YAML_MAP)
        return yaml_fail(rows, error, "'%s' must be a map of names", key);
    YAML_EACH_FIELD (name, row, rows)
        if (!check(row, error))
            return false;
    return true;
}

static bool check_rule(const YamlNode *rule, GError **error)
{
    static const char *const keys[] = {"type",  "default",     "constraints", "rename",  "fields",
                                       "items", "reference",   "literal",     "implied", "ignored",
                                       "early", "unsupported", NULL};
    static const char *const types[] = {"string",    "integer",  "float", "boolean",
                                        "list",      "map",      "any",   "manifest",
                                        "variables", "password", "pairs", NULL};
    if (!rule->text && !yaml_check_map(rule, "a property", keys, error))
        return false;
    g_autofree char *type = tosca_rule_type(rule);
    g_autofree char *all = g_strjoinv(", ", (char **)types);
    if (!g_strv_contains(types, type))
        return yaml_fail(rule, error, "unknown type '%s'; use one of: %s", type, all);
    if ((yaml_get(rule, "fields") && !g_str_equal(type, "map")) ||
        (yaml_get(rule, "items") && !g_str_equal(type, "list")))
        return yaml_fail(rule, error, "'fields' needs the type map, and 'items' the type list");
    return check_rows(rule, "fields", check_rule, error) &&
           (!yaml_get(rule, "items") || check_rule(yaml_get(rule, "items"), error));
}

static bool check_kind(const YamlNode *block, GError **error)
{
    int kinds = !!tosca_text_at(block, "resource") + !!tosca_text_at(block, "data") +
                !!tosca_text_at(block, "provider") + !!yaml_get(block, "module");
    return kinds == 1 ||
           yaml_fail(block, error,
                     "give exactly one of 'resource', 'data', 'module' or 'provider'");
}

static bool check_block(const YamlNode *block, GError **error)
{
    static const char *const keys[] = {BLOCK_KEYS, "each", "shared", NULL};
    return yaml_check_map(block, "a block", keys, error) && check_kind(block, error);
}

static bool check_attribute(const YamlNode *attribute, GError **error)
{
    static const char *const keys[] = {"get", "list", "block", "document", NULL};
    return attribute->text ||
           (yaml_check_map(attribute, "an attribute", keys, error) &&
            (tosca_text_at(attribute, "get") || yaml_fail(attribute, error, "'get' is missing")));
}

static bool check_element(const YamlNode *element, GError **error)
{
    static const char *const keys[] = {BLOCK_KEYS,    "properties", "one_of",  "before",
                                       "after",       "attributes", "targets", "batch",
                                       "unsupported", "unmapped",   NULL};
    return yaml_check_map(element, "an element", keys, error) &&
           (tosca_text_at(element, "unsupported") || tosca_rule_says(element, "batch") ||
            tosca_rule_says(element, "unmapped") || check_kind(element, error)) &&
           check_rows(element, "properties", check_rule, error) &&
           check_rows(element, "before", check_block, error) &&
           check_rows(element, "after", check_block, error) &&
           check_rows(element, "attributes", check_attribute, error);
}

static bool check_provider(const YamlNode *provider, GError **error)
{
    return yaml_check_map(provider, "a provider", (const char *[]){"source", "version", NULL},
                          error);
}

static bool check_parameter(const YamlNode *parameter, GError **error)
{
    static const char *const keys[] = {"variable", "description", "data", "get", "value", NULL};
    return yaml_check_map(parameter, "a pseudo parameter", keys, error);
}

static bool add_document(ToscaTable *table, const char *text, const char *file, GError **error)
{
    static const RowCheck checks[] = {check_provider, check_parameter, check_element,
                                      check_element};
    YamlDoc *document = yaml_doc_parse(text, file, error);
    if (!document)
        return false;
    g_ptr_array_add(table->documents, document);
    const YamlNode *root = yaml_doc_root(document);
    if (!yaml_check_map(root, "a table of elements", PART_KEYS, error) ||
        !yaml_check_expansion(root, error))
        return false;
    for (TablePart part = 0; part < TABLE_PART_COUNT; part++)
        if (!check_rows(root, PART_KEYS[part], checks[part], error))
            return false;
    return true;
}

ToscaTable *tosca_table_load(const char *text, const char *file, GError **error)
{
    g_autoptr(ToscaTable) table = g_new(ToscaTable, 1);
    table->documents = list_new(yaml_doc_free);
    return (!text || add_document(table, text, file, error)) &&
                   add_document(table, SCHEMA_TOSCA->text, SCHEMA_TOSCA->name, error)
               ? g_steal_pointer(&table)
               : NULL;
}

void tosca_table_free(ToscaTable *table)
{
    g_ptr_array_unref(table->documents);
    g_free(table);
}

const YamlNode *tosca_table_find(const ToscaTable *table, TablePart part, const char *name)
{
    FOR_EACH (const YamlDoc, document, table->documents) {
        const YamlNode *row = yaml_get(yaml_get(yaml_doc_root(document), PART_KEYS[part]), name);
        if (row)
            return row;
    }
    return NULL;
}

static void report_unknown(Compiler *compiler, TablePart part, const char *name,
                           const YamlNode *origin)
{
    g_autoptr(GPtrArray) known = strings_new();
    FOR_EACH (const YamlDoc, document, compiler->table->documents)
        YAML_EACH_FIELD (key, row, yaml_get(yaml_doc_root(document), PART_KEYS[part]))
            if (!tosca_rule_says(row, "unmapped"))
                g_ptr_array_add(known, g_strconcat(VENDOR, key->text, NULL));
    const char *rest = tosca_without_vendor(name);
    g_autofree char *whole = g_strconcat(VENDOR, rest ? rest : name, NULL);
    g_autofree char *hint = text_suggest(whole, known);
    tosca_error(compiler, origin, "unknown %s '%s'.%s", PART_NOUNS[part], name,
                *hint ? hint : " docs/reference/tosca.md lists them all, and says how to add one");
}

const YamlNode *tosca_table_need(Compiler *compiler, TablePart part, const char *name,
                                 const YamlNode *origin)
{
    const char *rest = tosca_without_vendor(name);
    const char *key = rest ? rest : name;
    const YamlNode *row = tosca_table_find(compiler->table, part, key);
    const char *reason = tosca_text_at(row, "unsupported");
    bool unmapped = tosca_rule_says(row, "unmapped");
    if (reason)
        tosca_error(compiler, origin, "%s has no equivalent in Terraform: %s", name, reason);
    else if (unmapped)
        tosca_error(compiler, origin,
                    "%s is not mapped to Terraform; docs/reference/tosca.md says how to add a type",
                    name);
    else if (!row && part == TABLE_ELEMENTS &&
             tosca_table_find(compiler->table, TABLE_POLICIES, key))
        tosca_error(compiler, origin, "%s is a policy; move it under 'policies'", name);
    else if (!row && !tosca_gave_up(compiler))
        report_unknown(compiler, part, name, origin);
    return reason || unmapped ? NULL : row;
}
