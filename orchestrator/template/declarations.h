/* Extracts the variables and outputs that a template's root module declares. */
#pragma once

#include "template/template.h"

/* Returns a module with only the root's variable blocks for `names`, each on its original line.
   Validations that refer to anything but those variables are left out. */
Bundle *template_declarations_module(const Template *template, GHashTable *names);

/* Returns RFS's VariableResponse for each variable. */
json_t *template_describe_variables(const Template *template);
/* Returns an object that maps each output's name to its description. */
json_t *template_describe_outputs(const Template *template);
