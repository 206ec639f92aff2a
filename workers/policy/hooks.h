/* Lets hooks judge a plan. A job's hooks are {"context": what a policy gets as input.stackfan,
   "list": [{"name", "blocks", "is_legacy", "files"}]}. Each objection becomes an event. It fails
   the result if the hook blocks, and is otherwise a warning. A hook that cannot run counts as
   objecting. */
#pragma once

#include "workers/job.h"
#include "workers/policy/opa.h"

/* `plan` is the JSON object that `tofu show` printed. */
void hooks_judge(const json_t *hooks, const Opa *opa, const char *plan, const GPtrArray *secrets,
                 JobResult *result);
void hooks_cannot_run(const json_t *hooks, const char *reason, JobResult *result);
