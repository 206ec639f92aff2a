/* The part of Jinja that a batch's text may use. The text is parsed as YAML once, with a marker in
   place of each {{ }}. So a substituted value cannot change the structure, and may be code. */
#pragma once

#include "tosca/term.h"

typedef struct {
    const YamlNode *root; /* lives as long as the compiler */
    GPtrArray *expressions;
} Jinja;

/* Returns NULL after reporting an error. */
Jinja *tosca_jinja_parse(Compiler *compiler, const Term *text);
void tosca_jinja_free(Jinja *jinja);

/* Returns each expression's value. `variables` is a list of maps, in which the first match wins. */
GPtrArray *tosca_jinja_evaluate(Compiler *compiler, const Jinja *jinja, const GPtrArray *variables);
/* Returns the scalar with `values` in place of its markers, or NULL if it has no markers. */
const Term *tosca_jinja_fill(Compiler *compiler, const YamlNode *scalar, const GPtrArray *values,
                             bool as_text);
