/* Which of a set's guards a new policy weakens. These functions are pure. */
#pragma once

#include "support/json.h"

/* Returns a copy of the policy `wanted`, in which each guard that is weaker than in `present` is
   as strict as it is there. The guards are approval, separate_approver, waves, on_removal, and what
   auto-deploy does with leavers. */
json_t *loosening_withhold(const json_t *present, const json_t *wanted);
