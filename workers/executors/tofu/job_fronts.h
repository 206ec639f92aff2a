/* Connects a tofu job to the schema cache. */
#pragma once

#include "workers/executors/tofu/job_files.h"
#include "workers/executors/tofu/workspace.h"

/* Returns the CLI configuration for the job in `directory`, as the job sees it. That is the
   workspace's own if the cache is off or cannot be used. Adds to `readable` what the job must also
   be able to read. */
char *job_fronts_write(const char *directory, const JobContents *contents,
                       const TofuSettings *settings, WorkspaceCache *cache, const char *workspace,
                       int cancel_fd, GPtrArray *readable);
