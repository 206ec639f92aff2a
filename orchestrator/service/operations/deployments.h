/* Creating, updating and deploying instances, and previewing that. Each returns
   {"stack_set_operation_id"}. */
#pragma once

#include "service/operations/deployment_plan.h"

typedef struct {
    SetRef set;
    TargetOptions targets;
    RolloutOptions rollout;
    RevisionChanges changes; /* to create or update instances, vars_patch changes their overrides */
    bool skip_unchanged;
    bool
        create_instances; /* a deployment also makes those that are missing; a preview plans that */
    const json_t *instance_overrides; /* only with create_instances; see place_overrides.h */
    const char *review_id;
    const json_t *target; /* these two are lists of addresses */
    const json_t *replace;
    const char *plan_name; /* these two make a preview an execution plan */
    const char *plan_description;
} DeploymentRequest;

json_t *deployment_service_create(Call *call, const DeploymentRequest *request, GError **error);
json_t *deployment_service_update(Call *call, const DeploymentRequest *request, GError **error);
json_t *deployment_service_deploy(Call *call, const DeploymentRequest *request, GError **error);
json_t *deployment_service_preview(Call *call, const DeploymentRequest *request, GError **error);
/* Any of those, for a set that is locked. */
json_t *deployment_start(Call *call, const StackSet *set, Intent intent,
                         const DeploymentRequest *request, GError **error);
/* Stores the operation of a deployment that has been planned and checked, and starts it. */
json_t *deployment_commit(const Deployment *deployment, GError **error);
/* Starts the rollout that applies a finished preview's plans. The set must be locked. */
json_t *deployment_apply_preview(Call *call, const StackSet *set, Operation *preview,
                                 const RolloutOptions *rollout, GError **error);
/* Runs the checks of deployment_apply_preview that need no tofu, and changes nothing. */
bool deployment_can_apply_preview(Call *call, const StackSet *set, const Operation *preview,
                                  GError **error);
