/* The entries of node_templates and of policies. */
#pragma once

#include "tosca/evaluate.h"
#include "tosca/section.h"
#include "tosca/table.h"

void tosca_element_build(Compiler *compiler, Entry *entry);
void tosca_policy_build(Compiler *compiler, Entry *entry);

/* Sets the element's type to the table's row for `name`. Reports a name with no usable row. */
void tosca_element_set_type(Compiler *compiler, Element *element, TablePart part, const char *name,
                            const YamlNode *origin);
/* Returns the scope in which the element's properties are evaluated. */
EvalScope tosca_element_scope(Compiler *compiler, const Element *element);
