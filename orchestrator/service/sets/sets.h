/* Creating, changing and deleting stack sets. None of these deploys anything. */
#pragma once

#include "service/call.h"
#include "targeting/scope.h"

/* Whether the caller may create a set of this permission model. */
bool set_service_check_creator(const Call *call, const json_t *args, GError **error);
/* Returns {"stack_set_id"}. */
json_t *set_service_create(Call *call, const json_t *args, GError **error);
bool set_service_update(Call *call, const json_t *args, GError **error);
bool set_service_delete(Call *call, const json_t *args, GError **error);

/* The set that a request to create one describes. It is not stored. */
StackSet *set_service_describe(const Call *call, const json_t *args, GError **error);
/* The scope that includes just this list of deployment_targets. */
Scope *set_service_scope_for(Call *call, const StackSet *set, const json_t *all_targets,
                             GError **error);
/* Whether the set may go from the `earlier` executor to its present one. */
bool set_service_check_executor(Call *call, const StackSet *set, const char *earlier,
                                GError **error);
