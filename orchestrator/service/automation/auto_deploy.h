/* Makes sets follow the organization, one operation at a time. */
#pragma once

#include "lifecycle/catch_up.h"
#include "service/call.h"

/* Starts the next operation that the set calls for, which must be locked. Within an account, every
   set's removals come before any set's additions. `consent` is to what has been waiting for it.
   Returns NULL with no error if there is nothing to start, and adds to `waiting` what must wait. */
json_t *auto_deploy_advance(Call *call, const StackSet *set, bool consent, json_t *waiting,
                            GError **error);
/* Gives the instances of a catch-up that is `as_arrival` what a joiner would get. */
json_t *auto_deploy_catch_up(Call *call, const StackSet *set, const CatchUp *catch_up,
                             GError **error);
