/* What a tofu job left in its directory, and what that means. */
#pragma once

#include "workers/job.h"
#include "workers/policy/opa.h"

#define PLAN_IS_STALE                                                                              \
    "The plan no longer holds: the state, or tofu itself, has changed since the preview."

/* Works out the result from a directory whose runner has ended. An unusable state file is kept in
   `salvage_directory`, since it may be the only trace of some resource. */
JobResult *job_outcome_collect(const char *directory, const char *attempt_id,
                               const char *salvage_directory, const Opa *opa);

/* The redacted log so far, or NULL. */
char *job_outcome_log(const char *directory);
