/* Writing config.yaml. */
#pragma once

#include "support/error.h"

/* The text of a new config.yaml: for Huawei Cloud if `org_file` is NULL. It records the tofu,
 * mirror and OPA that the environment names. */
char *config_initial_text(const char *org_file, const char *management_id);
/* Changes a path that the file has, and leaves the rest as it was typed. `section` may be NULL. */
bool config_repoint(const char *home, const char *section, const char *key, const char *path,
                    GError **error);
/* Makes the paths that lie within `old_home` relative, so that they follow the home. */
bool config_rehome(const char *home, const char *old_home, GError **error);
