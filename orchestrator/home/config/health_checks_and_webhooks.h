/* The health_checks and webhooks sections of config.yaml. Only the operator names programs and
   URLs; a request can at most refer to one. */
#pragma once

#include "home/config/config.h"
#include "support/yaml_doc.h"

bool config_read_health_checks_and_webhooks(Config *config, const YamlNode *top, const char *home,
                                            GError **error);
