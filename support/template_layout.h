/* Where things lie in a template's files. */
#pragma once

#include "support/bundle.h"

/* At the top of a template that needs one: {"root"} if the root module lies further down, and
   {"source", "version", "commit"} if the template was fetched. */
#define TEMPLATE_RECORD ".stackfan-template.json"

/* Returns the root module's directory, which is where tofu runs. It is "." for the top. */
char *template_root(const Bundle *files);
