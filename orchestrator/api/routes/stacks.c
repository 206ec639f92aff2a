#include "api/routes/handlers.h"

#include "service/stacks/plan_queries.h"
#include "service/stacks/stack_queries.h"
#include "service/stacks/stacks.h"
#include "service/views/stack_events.h"

FIELDS_OF(StackRef, KEY("stack_name", name), KEY("stack_id", id))
FIELDS_OF(StackRequest, PART(stack, StackRef), FIELD(description),
          KEY("enable_deletion_protection", deletion_protection),
          KEY("enable_auto_rollback", auto_rollback), FIELD(agencies),
          PART(template, TemplateRequest))
FIELDS_OF(StackDeletionRequest, PART(stack, StackRef), FIELD(retain_all_resources))
FIELDS_OF(StackListRequest, PART(stack, StackRef), PART(list, ListOptions))
FIELDS_OF(StackEventsRequest, PART(stack, StackRef), PART(list, ListOptions), FIELD(deployment_id),
          FIELD(field))
FIELDS_OF(StackDownloadRequest, PART(stack, StackRef), PART(download, DownloadOptions))
FIELDS_OF(StackStateRequest, PART(stack, StackRef), FIELD(retained))
FIELDS_OF(PlanRef, PART(stack, StackRef), KEY("execution_plan_name", name),
          KEY("execution_plan_id", id))
FIELDS_OF(PlanRequest, PART(plan, PlanRef), FIELD(description), PART(template, TemplateRequest))

const Handler STACK_HANDLERS[] = {
    ROUTE("CreateStack", stack_service_create, StackRequest, ORG_FRESH),
    ROUTE("CreateOwnStack", stack_service_create, StackRequest, ORG_FRESH),
    ROUTE("DeployStack", stack_service_deploy, StackRequest, ORG_FRESH),
    ROUTE("DeployOwnStack", stack_service_deploy, StackRequest, ORG_FRESH),
    ROUTE("UpdateStack", stack_service_update, StackRequest, ORG_FRESH),
    ROUTE("ContinueDeployStack", stack_service_continue, StackRef, ORG_FRESH),
    ROUTE("ContinueRollbackStack", stack_service_continue_rollback, StackRef, ORG_FRESH),
    ROUTE("DeleteStack", stack_service_delete, StackDeletionRequest, ORG_FRESH),
    ROUTE("DeleteStackEnhanced", stack_service_delete, StackDeletionRequest, ORG_FRESH),
    ROUTE("ResumeStack", stack_service_resume, StackRef, ORG_FRESH),
    ROUTE("StopStack", stack_service_stop, StackRef, ORG_LAST),
    ROUTE("ListStacks", stack_service_list, ListOptions, ORG_LAST),
    ROUTE("GetStackMetadata", stack_service_show, StackRef, ORG_LAST),
    ROUTE("GetStackTemplate", stack_service_download, StackDownloadRequest, ORG_LAST),
    ROUTE("PullStackTemplate", stack_service_download, StackDownloadRequest, ORG_LAST),
    ROUTE("ListStackEvents", stack_events_list, StackEventsRequest, ORG_LAST),
    ROUTE("ListStackOutputs", stack_service_list_outputs, StackListRequest, ORG_LAST),
    ROUTE("ListStackResources", stack_service_list_resources, StackListRequest, ORG_LAST),
    ROUTE("ShowStackProgress", stack_service_show_progress, StackRef, ORG_LAST),
    ROUTE("PullStackState", stack_service_pull_state, StackStateRequest, ORG_LAST),
    ROUTE("CreateExecutionPlan", execution_plan_create, PlanRequest, ORG_FRESH),
    ROUTE("CreateOwnExecutionPlan", execution_plan_create, PlanRequest, ORG_FRESH),
    ROUTE("ApplyExecutionPlan", execution_plan_apply, PlanRef, ORG_FRESH),
    ROUTE("DeleteExecutionPlan", execution_plan_delete, PlanRef, ORG_FRESH),
    ROUTE("ListExecutionPlans", execution_plan_list, StackListRequest, ORG_LAST),
    ROUTE("GetExecutionPlanMetadata", execution_plan_show, PlanRef, ORG_LAST),
    ROUTE("GetExecutionPlan", execution_plan_show_items, PlanRef, ORG_LAST),
    ROUTE("EstimateExecutionPlanPrice", execution_plan_estimate_price, PlanRef, ORG_LAST),
    {0},
};
