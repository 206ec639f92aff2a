/* A tofu job's directory: what goes in before the runner starts, and what is read out after. */
#pragma once

#include "workers/job.h"
#include "workers/tofu/settings.h"

#define JOB_HOME_DIR "home" /* the job's HOME */

/* Fills `directory` for job_dir_launch; its HOME and TMPDIR must exist. `prior` is the job's state,
   or NULL. `readable` is what tofu needs from outside the directory, and ends with NULL. */
bool job_files_write(const char *directory, const Job *job, const TfState *prior,
                     const TofuSettings *settings, const char *const *readable, GError **error);

/* Judges a directory whose runner has ended. A state file that cannot be used is moved to
   `salvage_directory`, since it may be the only trace of some resource. */
JobResult *job_files_collect(const char *directory, const char *attempt_id,
                             const char *salvage_directory);

/* The redacted log so far, or NULL. */
char *job_files_log(const char *directory);
