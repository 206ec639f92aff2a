/* The requests that take one set from how it stands to what a manifest says. Changes nothing. */
#pragma once

#include "service/call.h"

/* Appends {"stack_set_name", "description", "removes", "method", "path", "body"} to `steps`. The
   description's further lines are its details. Takes the body, which may be NULL. */
G_GNUC_PRINTF(6, 7)
json_t *manifest_add_step(json_t *steps, const char *set_name, const char *method, const char *rest,
                          json_t *body, const char *format, ...);

/* `wanted` is {"definition", "targets", "schedules"}. `upstream_changes` says that a set which it
   depends on is about to be deployed. If instances must go, the steps up to there are appended to
   `removals` instead of `steps`. */
bool manifest_steps_for_set(Call *call, const json_t *wanted, bool upstream_changes,
                            json_t *removals, json_t *steps, GError **error);
/* For a set that the manifest no longer lists. */
void manifest_steps_to_remove(Call *call, const StackSet *set, json_t *steps);
