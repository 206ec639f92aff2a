/* Taking a stack's state out, and putting one in. `args` holds stack_domain_id and region. */
#pragma once

#include "service/call.h"

Instance *instance_service_find(Call *call, const StackSet *set, Place place, GError **error);

/* The instance's stack or, if there is none or "retained" is asked for, the one last retained
 * there. */
Id state_service_find_stack(Call *call, const json_t *args, bool *retained, GError **error);
/* Its state: the present one, or "state_version". */
char *state_service_pull(Call *call, const json_t *args, bool *retained, GError **error);
/* Creates the instance, undeployed, if need be. Replacing a state that tracks
   resources by one that does not descend from it needs "force". */
json_t *state_service_push(Call *call, const json_t *args, GError **error);
