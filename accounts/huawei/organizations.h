/* Reads the organization from Huawei Cloud's Organizations service. */
#pragma once

#include "accounts/cloud.h"
#include "accounts/org.h"

/* Blocks. Returns the whole organization or fails; the result is never partial. */
Org *organizations_read(Cloud *cloud, int cancel_fd, GError **error);
/* The names of the services that an organization can trust. Blocks. */
GPtrArray *organizations_services(Cloud *cloud, int cancel_fd, GError **error);
