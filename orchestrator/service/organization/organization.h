/* Showing the organization, and reading it from its directory. */
#pragma once

#include "service/call.h"

typedef struct {
    bool accept_removals;
    const char *management_account; /* a new one that the caller agrees to */
} OrgSyncRequest;

json_t *org_service_show(Call *call, GError **error);
json_t *org_service_sync(Call *call, const OrgSyncRequest *request, GError **error);

/* For a server that is starting. If it falls back on the snapshot, *stale says why. */
Org *org_service_first_reading(Home *home, int cancel_fd, GError **stale, GError **error);
/* For a running server. Returns the changes, as org_changes does, or NULL. */
json_t *org_service_refresh(Home *home, int cancel_fd, GError **error);
