/* Fills the table's description of a value with an element's properties. docs/reference/tosca.md
   has the notation. */
#pragma once

#include "tosca/properties.h"

typedef struct {
    Compiler *compiler;
    const Element *element;
    const Setting *settings; /* NULL for a default, which cannot name other properties */
    const Setting *item;     /* <it>, under `each` */
    bool counted;            /* the block has a count, so <index> is count.index */
    GPtrArray *used;         /* receives the settings that reach the result */
} Recipe;

/* Returns NULL if the value is left out, because a property that it needs is not set. */
const Term *tosca_recipe_fill(Recipe *recipe, const YamlNode *node);
/* The setting whose path is the text of `node`, or NULL if it is not set. */
const Setting *tosca_recipe_setting(const Recipe *recipe, const YamlNode *node);
