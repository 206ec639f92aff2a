/* Lets hooks judge a plan. A job's hooks are {"context": what a policy gets as input.stackfan,
   "list":
   [{"name", "blocks", "is_legacy", "files"}]}.

   An objection becomes an event. That of a hook which blocks also fails the result; any other is a
   warning. A hook that cannot run objects. */
#pragma once

#include "workers/job.h"
#include "workers/policy/opa.h"

/* `plan` is the JSON object that `tofu show` printed. */
void hooks_judge(const json_t *hooks, const Opa *opa, const char *plan, const GPtrArray *secrets,
                 JobResult *result);
void hooks_cannot_run(const json_t *hooks, const char *reason, JobResult *result);
