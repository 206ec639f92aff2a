/* Fetches each target's keys as its job would, and groups the failures by cause. */
#pragma once

#include "service/call.h"

/* Adds to a checklist. `request` is a deployment_targets object, or NULL; docs/reference/clouds.md
   says what stands in for the parts that it lacks. Fails only on bad targets. */
bool agency_check(Call *call, const StackSet *set, const json_t *request, json_t *checks,
                  GError **error);
