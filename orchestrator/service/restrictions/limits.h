/* Keeps freezes, exemptions, locks and known drift within a caller's sets and OUs. `set` is the
   restriction's own, or NULL. */
#pragma once

#include "model/restriction.h"
#include "service/call.h"

/* Checks that the caller has every place that `targets` can cover, to add or end a restriction. */
bool restriction_limits_check(const Call *call, const StackSet *set, const json_t *targets,
                              GError **error);
/* Whether it can cover any of the caller's places. */
bool restriction_limits_show(const Call *call, const StackSet *set, const json_t *targets);
