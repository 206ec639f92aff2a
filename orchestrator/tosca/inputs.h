/* Inputs, which become variables, and pseudo parameters. */
#pragma once

#include "tosca/section.h"

void tosca_input_build(Compiler *compiler, Entry *entry);
/* The input or pseudo parameter that `name` names. */
const Term *tosca_input(Compiler *compiler, const Term *name);
/* If `value` is an input with a default, returns the default and requires the input to keep it.
   Otherwise returns `value`. `what` names the property that must be known when compiling. */
const Term *tosca_input_pin(Compiler *compiler, const Term *value, const char *what);

/* These report an error if the value has the wrong type. */
bool tosca_flag(Compiler *compiler, const YamlNode *map, const char *key, bool fallback);
void tosca_copy_description(Compiler *compiler, const YamlNode *map, json_t *block);
