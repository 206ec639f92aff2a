#include "api/routes/handlers.h"

#include "service/organization/organization.h"

FIELDS_OF(OrgSyncRequest, FIELD(accept_removals), FIELD(management_account))

const Handler ORG_HANDLERS[] = {
    BARE_ROUTE("ShowOrganization", org_service_show, ORG_KNOWN),
    ROUTE("SyncOrganization", org_service_sync, OrgSyncRequest, ORG_OPTIONAL),
    {0},
};
