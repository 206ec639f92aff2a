/* A tofu job's directory: what goes in before the runner starts, and what is read out after. */
#pragma once

#include "workers/job.h"
#include "workers/tofu/settings.h"

/* Fills `directory` for job_dir_launch. `prior` is the job's state, or NULL. */
bool job_files_write(const char *directory, const Job *job, const TfState *prior,
                     const TofuSettings *settings, GError **error);

/* Judges a directory whose runner has ended. A state file that cannot be used is moved to
   `salvage_directory`, since it may be the only trace of some resource. */
JobResult *job_files_collect(const char *directory, const char *attempt_id,
                             const char *salvage_directory);

/* The redacted log so far, or NULL. */
char *job_files_log(const char *directory);
