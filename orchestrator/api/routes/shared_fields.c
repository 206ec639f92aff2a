#include "api/routes/shared_fields.h"

#include "service/catalog/downloads.h"
#include "service/stacks/rfs_inputs.h"

SHARED_FIELDS_OF(SetRef, KEY("stack_set_name", name), KEY("stack_set_id", id))
SHARED_FIELDS_OF(OperationRef, PART(set, SetRef), KEY("stack_set_operation_id", id))
SHARED_FIELDS_OF(Place, KEY("stack_domain_id", account_id), FIELD(region))
SHARED_FIELDS_OF(InstanceRef, PART(set, SetRef), PART(place, Place))
SHARED_FIELDS_OF(ListOptions, FIELD(marker), FIELD(limit), KEY("sort_key", sort_keys),
                 KEY("sort_dir", sort_directions), FIELD(filter), FIELD(status),
                 KEY("result", status), PART(place, Place))
SHARED_FIELDS_OF(SetListRequest, PART(set, SetRef), PART(list, ListOptions))
SHARED_FIELDS_OF(TargetOptions, FIELD(deployment_targets), FIELD(more_targets),
                 FIELD(retain_all_resources))
SHARED_FIELDS_OF(RolloutOptions, KEY("operation_preferences", preferences), FIELD(waves),
                 FIELD(rollback_on_failure))
SHARED_FIELDS_OF(RevisionChanges, FIELD(template_files), FIELD(stored_template), FIELD(vars_patch),
                 FIELD(wiring_patch), FIELD(upgrade), FIELD(engine))
SHARED_FIELDS_OF(RfsInputs, FIELD(template_body), FIELD(template_uri),
                 KEY("vars_body", variables.body), KEY("vars_uri", variables.uri),
                 KEY("vars_structure", variables.structure))
SHARED_FIELDS_OF(TemplateRequest, FIELD(is_rfs), PART(rfs, RfsInputs),
                 PART(changes, RevisionChanges))
SHARED_FIELDS_OF(DownloadOptions, FIELD(as_files), KEY("access_control_source_ips", source_ips),
                 KEY("access_control_source_vpc_ids", source_vpc_ids))
