/* What `tofu show -json` prints of a saved plan. It holds secrets. */
#pragma once

#include "workers/job.h"

/* Returns the changes_result of the plan that `tofu show` printed. Lines before and after the JSON
   document are ignored, and no error quotes `text`. */
JobResult *tofu_plan_read(const char *text, const char *attempt_id, JobMode mode,
                          const GPtrArray *secrets, GError **error);

/* These return only the JSON document in `text`, as text or decoded; NULL if there is none. */
char *tofu_plan_document(const char *text);
json_t *tofu_plan_parse(const char *text);
/* Adds what differs in one resource's "change" to an entry of changes.h. */
void tofu_plan_list_attributes(json_t *entry, const json_t *change);
/* Whether a resource's "change" leaves an object in place and drops it from the state. */
bool tofu_plan_forgets(const json_t *change);
/* Adds an entry for one of Terraform's "action_invocations", and returns it, borrowed. */
json_t *tofu_plan_add_invocation(json_t *changes, const json_t *invocation);
