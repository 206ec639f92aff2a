/* RFS's routes that write to a set. Each rewrites its request as that of Stackfan's own route, and
   calls the same service. */
#pragma once

#include "service/operations/deletions.h"
#include "service/operations/deployments.h"
#include "service/sets/sets.h"
#include "service/stacks/rfs_inputs.h"

typedef struct {
    SetDefinition definition;
    RfsInputs inputs;
} RfsSetRequest;

typedef struct {
    DeploymentRequest deployment;
    RfsInputs inputs;
    const json_t *var_overrides; /* NULL leaves the overrides as they are */
    RfsVariables overrides;      /* its fields */
} RfsDeploymentRequest;

json_t *rfs_create_set(Call *call, const RfsSetRequest *request, GError **error);
json_t *rfs_deploy_set(Call *call, const RfsDeploymentRequest *request, GError **error);
json_t *rfs_create_instances(Call *call, const RfsDeploymentRequest *request, GError **error);
json_t *rfs_update_instances(Call *call, const RfsDeploymentRequest *request, GError **error);
json_t *rfs_delete_instances(Call *call, const DeletionRequest *request, GError **error);
