/* What the variables of GitHub Actions or GitLab CI say of the job that this process runs in. */
#pragma once

#include "support/json.h"

/* Returns a provenance with no "dirty", which is empty outside a job. It tells of the job's own
   repository, whatever the job has checked out. */
json_t *ci_job_describe(void);
/* Whether two addresses with no credentials name one repository, by whichever protocol. */
bool ci_job_is_same_repository(const char *one, const char *other);
