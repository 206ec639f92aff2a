/* A step is one request in the plan for a manifest. */
#pragma once

#include "service/call.h"

/* Appends {"stack_set_name", "description", "removes", "method", "path", "body"} to `steps`. The
   description's further lines are its details. Takes the body, which may be NULL. */
G_GNUC_PRINTF(6, 7)
json_t *manifest_add_step(json_t *steps, const char *set_name, const char *method, const char *rest,
                          json_t *body, const char *format, ...);

/* Returns a copy of `object` with only those keys or, unless `keep`, with all but those. */
json_t *manifest_pick(const json_t *object, const char *const *keys, bool keep);

/* Whether the step deploys or creates instances, or else deletes some. */
bool manifest_step_deploys(const json_t *step);
bool manifest_step_removes_instances(const json_t *step);
bool manifest_step_starts_rollout(const json_t *step); /* either of those */
/* Whether it stops a weakening of guards that still waits for approval. */
bool manifest_step_withdraws(const json_t *step);

bool manifest_any_step(const json_t *steps, bool (*is_wanted)(const json_t *step));
