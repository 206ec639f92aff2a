/* The 'nomad' section of config.yaml. */
#pragma once

#include "home/config/config.h"
#include "support/yaml_doc.h"

bool config_read_nomad(Config *config, const YamlNode *top, const char *home, GError **error);
