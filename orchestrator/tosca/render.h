/* Writes terms as HCL or JSON, escaping text so that tofu does not interpolate it. */
#pragma once

#include "tosca/term.h"

/* Appends an HCL expression, in parentheses if it is an `operand` that needs them. */
void term_to_hcl(const Term *term, bool operand, GString *out);
/* Renders an argument for Terraform's JSON, where each string is a template. */
json_t *term_to_argument(Compiler *compiler, const Term *term);
/* Renders a variable's default, where strings are taken literally. */
json_t *term_to_constant(Compiler *compiler, const Term *term);
