/* An element's properties, checked against the table's rules for its type. */
#pragma once

#include "tosca/term.h"

typedef struct {
    const char *name;     /* as the table has it; NULL for an item of a list */
    char *path;           /* such as "nics.subnetId" */
    const YamlNode *rule; /* NULL for the properties as a whole */
    const Term *value;
    GPtrArray *members; /* the settings of a map with fields, or a list of such maps; else NULL */
    bool is_default;
} Setting;

/* Reports properties that are unknown, missing, of the wrong type or against a constraint, and adds
   defaults. `given` is a map or a null term. Never returns NULL. */
Setting *tosca_properties_read(Compiler *compiler, const Element *element, const Term *given);
void tosca_setting_free(Setting *setting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setting, tosca_setting_free)

/* The setting at a dotted path below `parent`, or NULL if it is not set. */
const Setting *tosca_setting_at(const Setting *parent, const char *path);
/* The rule at a dotted path in a map of rules, or NULL. A list's items need no name. */
const YamlNode *tosca_rule_at(const YamlNode *rules, const char *path);
/* Warns of each property that is given, but is neither in `used` nor below one that is. */
void tosca_properties_check_used(Compiler *compiler, const Setting *setting, GHashTable *used);
