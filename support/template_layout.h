/* Where things lie in a template's files. */
#pragma once

#include "support/bundle.h"

/* At the top of a template that needs one: {"root"} if the root module lies further down, and
   {"source", "version", "commit"} if the template was fetched. */
#define TEMPLATE_RECORD ".stackfan-template.json"

/* In each module that calls others by more than a plain path: see template/module.h. */
#define MODULE_RECORD ".stackfan-modules.json"
/* Below the root module. Tofu puts them in the same place, so `path.module` does not change when a
   state is adopted. */
#define FETCHED_MODULES_DIR ".terraform/modules"

/* Returns the root module's directory, which is where tofu runs. It is "." for the top. */
char *template_root(const Bundle *files);
/* The same for a template whose copy lies in the directory `top`. */
char *template_root_below(const Bundle *files, const char *top);
