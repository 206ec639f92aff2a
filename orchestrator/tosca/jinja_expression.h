/* Evaluates the text between {{ and }}: names with .key and [key], whole numbers, quoted text,
   parentheses, and the operators + - ~ * // %. */
#pragma once

#include "tosca/term.h"

/* `variables` is a list of maps, in which the first match wins. */
const Term *tosca_jinja_expression(Compiler *compiler, const YamlNode *origin, const char *source,
                                   const GPtrArray *variables);
