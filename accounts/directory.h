/* Reads the organization from its configured source. */
#pragma once

#include "accounts/cloud.h"
#include "accounts/org.h"

/* Blocks, and gives up when `cancel_fd` is readable. */
Org *directory_read(Cloud *cloud, int cancel_fd, GError **error);

/* Returns a string that changes when the configured source, or the source's file, changes. */
char *directory_version(const CloudSettings *settings);
