/* Attributes and references, through which one element uses another. */
#pragma once

#include "tosca/evaluate.h"

/* Returns NULL if the element is unknown, has no type, or is not built yet. */
const Element *tosca_element_named(Compiler *compiler, const Term *name);
bool tosca_has_attribute(const Element *element, const char *name);
/* Returns one value if the element makes one resource, null if it makes none, and a list if it
   makes several. For a batch, returns a list with the attribute of each copy. */
const Term *tosca_attribute(Compiler *compiler, const Element *element, const char *name,
                            const YamlNode *origin);
/* The id or the name of the element, whichever the receiving property wants. */
const Term *tosca_reference(EvalScope scope, const Term *name);
