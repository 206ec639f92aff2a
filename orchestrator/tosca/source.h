/* Reads a tofu or TOSCA template from the user's file system. */
#pragma once

#include "support/bundle.h"

/* Compiles a TOSCA file, or a directory or .zip that holds blueprint.yaml, to Terraform JSON. The
   file that STACKFAN_TOSCA_ELEMENTS names extends the table of elements. */
char *tosca_source_compile(const char *path, GPtrArray *warnings, GError **error);
/* As source_read, but a TOSCA template comes back compiled. */
Bundle *tosca_source_read(const char *path, GPtrArray *warnings, GError **error);
/* Whether a directory holds TOSCA, and no root module. */
bool tosca_source_is_package(const char *directory);
