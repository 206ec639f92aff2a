/* The `sso` section of config.yaml. */
#pragma once

#include "support/yaml_doc.h"

typedef struct SsoSettings SsoSettings;

/* Leaves `*settings` NULL if there is no section. Adds the paths of its secrets to `hidden`. */
bool config_read_sso(SsoSettings **settings, const YamlNode *top, const char *home,
                     GPtrArray *hidden, GError **error);
/* Accepts NULL. */
void sso_settings_free(SsoSettings *settings);
