#include "api/routes/handlers.h"

#include "service/sets/explanations.h"
#include "service/sets/guards.h"
#include "service/sets/instance_queries.h"
#include "service/sets/promotions.h"
#include "service/sets/renaming.h"
#include "service/sets/rfs_twins.h"
#include "service/sets/set_queries.h"
#include "service/sets/sets.h"
#include "service/sets/states.h"

SHARED_FIELDS_OF(SetDefinition, KEY("stack_set_name", name), FIELD(permission_model),
                 ALL_FIELDS(settings), PART(changes, RevisionChanges))
FIELDS_OF(RfsSetRequest, PART(definition, SetDefinition), PART(inputs, RfsInputs))
FIELDS_OF(SetUpdate, PART(set, SetRef), ALL_FIELDS(settings), FIELD(replace_settings),
          FIELD(scope_targets), FIELD(template_files), FIELD(vars_patch), FIELD(wiring_patch))
FIELDS_OF(RenameRequest, PART(set, SetRef), FIELD(new_name))
FIELDS_OF(GuardsRequest, PART(set, SetRef), ALL_FIELDS(guards))
FIELDS_OF(SetDownloadRequest, PART(set, SetRef), PART(download, DownloadOptions))
FIELDS_OF(PromotionRequest, PART(set, SetRef), FIELD(revision))
FIELDS_OF(InstanceAddress, PART(set, SetRef), KEY("stack_instance_addr", address))
FIELDS_OF(StateRequest, PART(instance, InstanceRef), FIELD(retained), FIELD(state_version),
          PART(list, ListOptions))
FIELDS_OF(StatePushRequest, PART(instance, InstanceRef), FIELD(state), FIELD(vars_patch),
          FIELD(force))

static json_t *update_set(Call *call, const SetUpdate *update, GError **error)
{
    return set_service_update(call, update, error) ? json_object() : NULL;
}

static json_t *delete_set(Call *call, const SetRef *ref, GError **error)
{
    return set_service_delete(call, ref, error) ? json_object() : NULL;
}

const Handler SET_HANDLERS[] = {
    ROUTE("CreateSet", set_service_create, SetDefinition, ORG_FRESH),
    ROUTE("CreateStackSet", rfs_create_set, RfsSetRequest, ORG_FRESH),
    ROUTE("UpdateSet", update_set, SetUpdate, ORG_FRESH),
    ROUTE("UpdateStackSet", update_set, SetUpdate, ORG_FRESH),
    ROUTE("RenameSet", renaming_service_rename, RenameRequest, ORG_KNOWN),
    ROUTE("ChangeGuards", guards_service_change, GuardsRequest, ORG_FRESH),
    ROUTE("DeleteStackSet", delete_set, SetRef, ORG_FRESH),
    ROUTE("ListStackSets", set_service_list, ListOptions, ORG_LAST),
    ROUTE("ShowStackSetMetadata", set_service_show, SetRef, ORG_LAST),
    ROUTE("ShowStackSetTemplate", set_service_download, SetDownloadRequest, ORG_LAST),
    ROUTE("PullStackSetTemplate", set_service_download, SetDownloadRequest, ORG_LAST),
    ROUTE("ListRevisions", set_service_list_revisions, SetListRequest, ORG_LAST),
    ROUTE("PromoteRevision", promotion_service_promote, PromotionRequest, ORG_KNOWN),
    ROUTE("ListStackInstances", instance_service_list, SetListRequest, ORG_LAST),
    ROUTE("ShowStackInstance", instance_service_show, InstanceAddress, ORG_LAST),
    ROUTE("ListOutputs", instance_service_list_outputs, SetListRequest, ORG_LAST),
    ROUTE("ListDrift", instance_service_list_drift, SetListRequest, ORG_LAST),
    ROUTE("ExplainVariables", explanation_for, InstanceRef, ORG_KNOWN),
    ROUTE("PushState", state_service_push, StatePushRequest, ORG_FRESH),
    ROUTE("PullState", state_service_pull, StateRequest, ORG_KNOWN),
    ROUTE("ListStateVersions", state_service_list_versions, StateRequest, ORG_KNOWN),
    {0},
};
