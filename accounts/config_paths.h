/* Paths and commands in config.yaml. `base` is the home, or NULL for the working directory. */
#pragma once

#include "accounts/settings.h"
#include "support/yaml_doc.h"

char *config_absolute(const char *path, const char *base);
/* Makes `name` absolute, unless it has no slash and so is to be looked up on PATH. */
char *config_program(const char *name, const char *base);
/* Replaces *path with the absolute form of the value of `key`, if the map has that key. */
bool config_read_path(const YamlNode *map, const char *key, const char *base, char **path,
                      GError **error);
/* Reads a map's "command" and "timeout", if they are there. */
bool config_read_command(const YamlNode *map, SourceCommand *command, GError **error);
