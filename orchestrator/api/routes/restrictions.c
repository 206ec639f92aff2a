#include "api/routes/handlers.h"

#include "service/repair/checkouts.h"
#include "service/repair/state_edits.h"
#include "service/restrictions/restrictions.h"

FIELDS_OF(RestrictionRequest, PART(set, SetRef), FIELD(deployment_targets), FIELD(from),
          FIELD(until), FIELD(duration_seconds), FIELD(cron), FIELD(time_zone), FIELD(address),
          FIELD(reason), FIELD(declared), FIELD(manifest))
FIELDS_OF(FreezeRemoval, KEY("freeze_id", id), FIELD(by_manifest))
FIELDS_OF(ExemptionRemoval, KEY("exemption_id", id), FIELD(by_manifest))
FIELDS_OF(StateEditRequest, PART(set, SetRef), PART(targets, TargetOptions), FIELD(marker),
          FIELD(addresses), FIELD(remove), FIELD(from), FIELD(to), FIELD(stack_instances))
FIELDS_OF(CheckoutRequest, PART(instance, InstanceRef), FIELD(duration_seconds), FIELD(revision),
          FIELD(read_only), FIELD(with_keys))
FIELDS_OF(CheckinRequest, FIELD(lock_id), FIELD(state))

/* A freeze must work while the directory does not. */
const Handler RESTRICTION_HANDLERS[] = {
    ROUTE("AddFreeze", freeze_service_add, RestrictionRequest, ORG_KNOWN),
    ROUTE("ListFreezes", freeze_service_list, SetRef, ORG_LAST),
    ROUTE("RemoveFreeze", freeze_service_remove, FreezeRemoval, ORG_LAST),
    ROUTE("AddExemption", exemption_service_add, RestrictionRequest, ORG_KNOWN),
    ROUTE("ListExemptions", exemption_service_list, SetRef, ORG_LAST),
    ROUTE("RemoveExemption", exemption_service_remove, ExemptionRemoval, ORG_LAST),
    ROUTE("AddKnownDrift", known_drift_service_add, RestrictionRequest, ORG_KNOWN),
    ROUTE("ListKnownDrift", known_drift_service_list, SetRef, ORG_LAST),
    TEXT_ROUTE("RemoveKnownDrift", known_drift_service_remove, "known_drift_id", ORG_LAST),
    ROUTE("ListLocks", lock_service_list, SetRef, ORG_LAST),
    TEXT_ROUTE("RemoveLock", lock_service_remove, "lock_id", ORG_LAST),
    ROUTE("CheckOut", checkout_service_take, CheckoutRequest, ORG_KNOWN),
    ROUTE("CheckIn", checkout_service_return, CheckinRequest, ORG_LAST),
    ROUTE("ListStateResources", state_edit_service_list, StateEditRequest, ORG_KNOWN),
    ROUTE("PreviewStateEdit", state_edit_service_preview, StateEditRequest, ORG_FRESH),
    ROUTE("EditStates", state_edit_service_apply, StateEditRequest, ORG_KNOWN),
    {0},
};
