/* A job's private directory: all that an executor and a runner share. It outlives a crash of
   Stackfan, and goes only when the job's result is committed.

   The runner holds the control FIFO open from before it starts until it ends, close-on-exec. So
   the FIFO is at once the lock that proves the runner alive, the way to wait for a runner that is
   not our child, and the way to stop it without trusting a process id. */
#pragma once

#include "support/json.h"
#include "workers/runner/launcher.h"

#define JOB_SPEC_FILE "job.json"      /* what to run; written by the executor */
#define JOB_WORK_DIR "template"       /* the program's working directory */
#define JOB_HOME_DIR "home"           /* and its HOME */
#define JOB_STARTED_FILE "started"    /* on disk before the program starts */
#define JOB_OUTPUT_FILE "output"      /* the program's stdout and stderr, capped */
#define JOB_REPORT_FILE "report"      /* the same of the second program; never logged */
#define JOB_RESULT_FILE "result.json" /* written last, atomically */
#define JOB_RUNNER_LOG "runner.log"   /* the runner's own stderr */

/* Starts a runner on a directory that has its spec. `env` becomes the job's environment, and
   never touches the disk. */
bool job_dir_launch(Launcher *launcher, const char *directory, char **env, GError **error);

/* Returns true once no runner holds the directory, or false as soon as `cancel_fd` is readable. */
bool job_dir_wait(const char *directory, int cancel_fd);
bool job_dir_has_runner(const char *directory);
/* Tells the runner, if there is one, to stop the job. */
void job_dir_interrupt(const char *directory);
/* Takes `env`, and returns it with the mark by which job_dir_kill_orphans knows a process. */
char **job_dir_mark(const char *directory, char **env);
/* Ends the job's processes after its runner has died without doing so. */
void job_dir_kill_orphans(const char *directory);

/* The job's TMPDIR. It lies outside the home, since a socket's path must stay short. */
char *job_dir_temp_path(const char *directory);
/* Creates it, before job_dir_launch. Fails if it exists, since anyone can write to /tmp. */
bool job_dir_make_temp(const char *directory, GError **error);
/* NULL if the file is missing or not whole. */
json_t *job_dir_read_json(const char *directory, const char *name);
/* Frees the room that the job took: empties its working directory and HOME of all but the spec's
   "keep", and removes its TMPDIR. Its programs must have ended. */
void job_dir_shed(const char *directory, const json_t *spec);
bool job_dir_is_shed(const char *directory);
/* Whether the job was started, and its runner has gone without writing a result. */
bool job_dir_is_abandoned(const char *directory);
void job_dir_remove(const char *directory);
/* For a runner, after a failed write: pauses and returns true, if it failed for lack of room. What
   a runner holds may be the only record of a job, so it waits for as long as the job's directory
   exists. */
bool job_dir_wait_for_room(int error_number);
