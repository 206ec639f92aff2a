/* Templates as zip archives. No entry may escape, link or inflate past the limits. */
#pragma once

#include "support/bundle.h"

/* `rfs_rules` adds RFS's limits: 1 MiB unpacked, 100 files, no .tfvars file and no "./". */
Bundle *zip_read(GBytes *zip, const char *name, bool rfs_rules, GError **error);
/* Checks that a provider's archive unpacks within the limit, and holds its program. */
bool zip_check_provider(GBytes *zip, const char *provider_name, GError **error);
GBytes *zip_write(const Bundle *bundle);
