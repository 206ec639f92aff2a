/* The table of elements: schema/tosca_elements.yaml, and a user's additions in the same form. */
#pragma once

#include "tosca/term.h"

typedef enum {
    TABLE_PROVIDERS,
    TABLE_PARAMETERS,
    TABLE_ELEMENTS,
    TABLE_POLICIES,
    TABLE_PART_COUNT,
} TablePart;

/* `name` has no vendor prefix, and may be in any letter case. Returns NULL if it has no row. */
const YamlNode *tosca_table_find(const ToscaTable *table, TablePart part, const char *name);
/* `name` is as a template writes it. Reports a row that is unknown or has no equivalent. */
const YamlNode *tosca_table_need(Compiler *compiler, TablePart part, const char *name,
                                 const YamlNode *origin);
/* What follows "HuaweiCloud." or "Cloud."; NULL if the name starts with neither. */
const char *tosca_without_vendor(const char *name);

/* A property's rule is a map, or just its type, with '!' after it if it is required. */
char *tosca_rule_type(const YamlNode *rule);
bool tosca_rule_is_required(const YamlNode *rule);
bool tosca_rule_says(const YamlNode *rule, const char *key);
