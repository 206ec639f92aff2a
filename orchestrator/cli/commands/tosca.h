/* TOSCA templates on the command line. */
#pragma once

#include "support/bundle.h"

/* Reads a template of either language, and prints the warnings of compiling it. */
Bundle *cli_read_template(const char *path, GError **error);
