#include "service/sets/rfs_twins.h"

json_t *rfs_create_set(Call *call, const RfsSetRequest *request, GError **error)
{
    SetDefinition own = request->definition;
    return set_service_check_creator(call, &own, error) &&
                   rfs_read_revision(call, &request->inputs, &own.changes, error)
               ? set_service_create(call, &own, error)
               : NULL;
}

static bool rewrite(Call *call, const RfsDeploymentRequest *request, DeploymentRequest *own,
                    GError **error)
{
    *own = request->deployment;
    return call_check_visible(call, &own->set, error) &&
           rfs_read_targets(call, &own->targets, error) &&
           (!request->var_overrides ||
            rfs_read_variables(call, &request->overrides, &own->changes, error));
}

json_t *rfs_deploy_set(Call *call, const RfsDeploymentRequest *request, GError **error)
{
    DeploymentRequest own;
    return rewrite(call, request, &own, error) &&
                   rfs_read_revision(call, &request->inputs, &own.changes, error)
               ? deployment_service_deploy(call, &own, error)
               : NULL;
}

json_t *rfs_create_instances(Call *call, const RfsDeploymentRequest *request, GError **error)
{
    DeploymentRequest own;
    return rewrite(call, request, &own, error) ? deployment_service_create(call, &own, error)
                                               : NULL;
}

json_t *rfs_update_instances(Call *call, const RfsDeploymentRequest *request, GError **error)
{
    DeploymentRequest own;
    return rewrite(call, request, &own, error) ? deployment_service_update(call, &own, error)
                                               : NULL;
}

json_t *rfs_delete_instances(Call *call, const DeletionRequest *request, GError **error)
{
    DeletionRequest own = *request;
    return call_check_visible(call, &own.set, error) && rfs_read_targets(call, &own.targets, error)
               ? deletion_service_start(call, &own, error)
               : NULL;
}
