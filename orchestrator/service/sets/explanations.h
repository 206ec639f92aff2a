/* Where each of an instance's values comes from. */
#pragma once

#include "service/call.h"

/* For the latest revision, in the account and region that `ref` names; the instance need not
   exist.
   {"revision", "deployed_revision", "variables": [{"name", "value", "source", "overridden":
   [{"source", "value"}], "deployed_value" (if it differs)}]}, with secrets masked. */
json_t *explanation_for(Call *call, const InstanceRef *ref, GError **error);
