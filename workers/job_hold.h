/* Holds back each job that may change resources until someone confirms that it may start. It takes
   the place of some of the executors' functions, so the engine and the services see only a job that
   is slow to begin. Jobs that only plan are not held. Thread-safe. */
#pragma once

#include "workers/executor.h"

typedef struct JobHold JobHold;

/* Call it before the executors get any job. `wake` is called when a job begins to wait. */
JobHold *job_hold_new(const GPtrArray *executors, void (*wake)(void *data), void *data);
/* Gives the executors their own functions back. Nothing may be calling them. */
void job_hold_free(JobHold *hold);

/* Stands for the jobs that wait by now. */
guint64 job_hold_mark(JobHold *hold);
/* Lets the jobs of that mark go. One that has waited through a refusal ends as JOB_NOT_STARTED
   instead, so that the engine decides on it afresh. */
void job_hold_release(JobHold *hold, guint64 mark);
/* The jobs go on waiting, with `obstacle` as their reason until the next release. */
void job_hold_refuse(JobHold *hold, const char *obstacle);
