/* Changing stand-alone stacks. Each is the one instance of a hidden set, so that it is deployed,
   rolled back and deleted as any instance is. `args` has "is_rfs" if it came by one of RFS's
   routes. */
#pragma once

#include "service/operations/proposal.h"

json_t *stack_service_create(Call *call, const json_t *args, GError **error);
json_t *stack_service_update(Call *call, const json_t *args, GError **error);
json_t *stack_service_deploy(Call *call, const json_t *args, GError **error);
json_t *stack_service_continue(Call *call, const json_t *args, GError **error);
json_t *stack_service_continue_rollback(Call *call, const json_t *args, GError **error);
json_t *stack_service_delete(Call *call, const json_t *args, GError **error);
/* Both act on all that is unfinished, execution plans too. */
json_t *stack_service_resume(Call *call, const json_t *args, GError **error);
json_t *stack_service_stop(Call *call, const json_t *args, GError **error);

/* Deploys or plans the template and values in `args`. */
json_t *stack_service_start(Call *call, const StackSet *set, Intent intent, const json_t *args,
                            GError **error);
