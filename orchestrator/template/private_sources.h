/* Finds a template's references to modules, templates and providers in the catalog. */
#pragma once

#include "support/bundle.h"
#include "support/private_paths.h"
#include "template/hcl.h"

/* Parses an rf:// or stackfan:// source into {"kind" ("module" or "template"), "name", "directory"
   (of its copy), "origin"}, plus any "account_id", "version" and "subdirectory". Returns NULL for
   other sources. */
json_t *private_module_named(const char *whole, const char *origin);
/* The directory of the module that such a source calls, once `files` has the copy. */
char *private_module_target(const Bundle *files, const json_t *module);
/* Adds a terraform block's private providers, as {name: {"origin", "version" (if pinned)}}. */
void private_providers_collect(const HclNode *block, const char *path, json_t *providers);
/* Returns a copy of `files`, plus the archives of the providers that only `other` has. A state can
   need a provider that its next template does not name. */
Bundle *private_providers_borrow(const Bundle *files, const Bundle *other);
