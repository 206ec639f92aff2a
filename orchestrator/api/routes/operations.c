#include "api/routes/handlers.h"

#include "service/operations/controls.h"
#include "service/operations/deletions.h"
#include "service/operations/deployments.h"
#include "service/operations/operation_queries.h"
#include "service/operations/redeployments.h"
#include "service/operations/retries.h"
#include "service/operations/rollbacks.h"
#include "service/sets/rfs_twins.h"

FIELDS_OF(DeploymentRequest, PART(set, SetRef), PART(targets, TargetOptions),
          PART(rollout, RolloutOptions), PART(changes, RevisionChanges), FIELD(skip_unchanged),
          FIELD(create_instances), FIELD(instance_overrides), FIELD(review_id), FIELD(target),
          FIELD(replace))
FIELDS_OF(RfsDeploymentRequest, PART(deployment, DeploymentRequest), PART(inputs, RfsInputs),
          FIELD(var_overrides), KEY("var_overrides.vars_body", overrides.body),
          KEY("var_overrides.vars_uri", overrides.uri),
          KEY("var_overrides.use_stack_set_vars", overrides.use_stack_set_vars))
FIELDS_OF(DeletionRequest, PART(set, SetRef), PART(targets, TargetOptions),
          PART(rollout, RolloutOptions), FIELD(retain_for_return), FIELD(review_id),
          FIELD(expected_digest))
FIELDS_OF(RedeploymentRequest, PART(set, SetRef), PART(targets, TargetOptions),
          KEY("operation_preferences", preferences), FIELD(repair))
FIELDS_OF(RollbackRequest, PART(set, SetRef), PART(rollout, RolloutOptions), FIELD(revision),
          FIELD(force))
FIELDS_OF(RetryRequest, PART(operation, OperationRef), KEY("operation_preferences", preferences),
          FIELD(force), FIELD(stack_instances), FIELD(expected_digest))
FIELDS_OF(Checkpoint, KEY("at_wave", wave), KEY("at_hold", hold))
FIELDS_OF(StopRequest, PART(operation, OperationRef), PART(at, Checkpoint), FIELD(now))
FIELDS_OF(ApprovalRequest, PART(operation, OperationRef), PART(at, Checkpoint),
          PART(rollout, RolloutOptions))
FIELDS_OF(ChangesRequest, PART(operation, OperationRef), PART(place, Place))
FIELDS_OF(TaskListRequest, PART(operation, OperationRef), PART(list, ListOptions),
          FIELD(wait_milliseconds))

const Handler OPERATION_HANDLERS[] = {
    ROUTE("DeploySet", deployment_service_deploy, DeploymentRequest, ORG_FRESH),
    ROUTE("CreateInstances", deployment_service_create, DeploymentRequest, ORG_FRESH),
    ROUTE("UpdateInstances", deployment_service_update, DeploymentRequest, ORG_FRESH),
    ROUTE("CreatePreview", deployment_service_preview, DeploymentRequest, ORG_FRESH),
    ROUTE("DeleteInstances", deletion_service_start, DeletionRequest, ORG_FRESH),
    ROUTE("PreviewDeletion", deletion_service_preview, DeletionRequest, ORG_FRESH),
    ROUTE("DeployStackSet", rfs_deploy_set, RfsDeploymentRequest, ORG_FRESH),
    ROUTE("CreateStackInstance", rfs_create_instances, RfsDeploymentRequest, ORG_FRESH),
    ROUTE("UpdateStackInstances", rfs_update_instances, RfsDeploymentRequest, ORG_FRESH),
    ROUTE("DeleteStackInstance", rfs_delete_instances, DeletionRequest, ORG_FRESH),
    ROUTE("DeleteStackInstanceDeprecated", rfs_delete_instances, DeletionRequest, ORG_FRESH),
    ROUTE("CheckDrift", redeployment_service_check_drift, RedeploymentRequest, ORG_FRESH),
    ROUTE("RollBackSet", rollback_service_start, RollbackRequest, ORG_FRESH),
    ROUTE("RetryOperation", retry_service_start, RetryRequest, ORG_FRESH),
    ROUTE("PreviewRetry", retry_service_preview, RetryRequest, ORG_FRESH),
    ROUTE("StopOperation", operation_service_stop, StopRequest, ORG_LAST),
    ROUTE("ResumeOperation", operation_service_resume, OperationRef, ORG_FRESH),
    ROUTE("ApproveOperation", operation_service_approve, ApprovalRequest, ORG_FRESH),
    ROUTE("ListOperations", operation_service_list, SetListRequest, ORG_LAST),
    ROUTE("ListStackSetOperations", operation_service_list_rollouts, SetListRequest, ORG_LAST),
    ROUTE("ListHistory", operation_service_list_history, SetListRequest, ORG_LAST),
    ROUTE("ShowOperation", operation_service_show, OperationRef, ORG_LAST),
    ROUTE("ShowStackSetOperationMetadata", operation_service_show_by_uuid, OperationRef, ORG_LAST),
    ROUTE("ShowChanges", operation_service_show_changes, ChangesRequest, ORG_LAST),
    ROUTE("ShowBreakdown", operation_service_show_breakdown, OperationRef, ORG_LAST),
    ROUTE("ShowProgress", operation_service_show_progress, TaskListRequest, ORG_LAST),
    ROUTE("ListTasks", operation_service_list_tasks, TaskListRequest, ORG_LAST),
    ROUTE("ListLogs", operation_service_list_logs, TaskListRequest, ORG_LAST),
    {0},
};
