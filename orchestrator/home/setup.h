/* Writes a new home's config.yaml. One that names another directory is replaced only with
   `consent`, and kept beside it. */
#pragma once

#include "accounts/org.h"

/* Checks the file first, and returns its organization. */
Org *setup_for_file(const char *home, const char *org_file, const char *management_id, bool consent,
                    GError **error);
/* Contacts nothing. */
bool setup_for_huawei(const char *home, bool consent, GError **error);
