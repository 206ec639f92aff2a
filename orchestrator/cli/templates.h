/* Reads the templates that a command line or a manifest names. */
#pragma once

#include "support/bundle.h"

/* Reads a tofu or TOSCA template, and prints any warnings from compiling it. */
Bundle *cli_read_template(const char *path, GError **error);
void cli_print_warnings(const GPtrArray *warnings);
