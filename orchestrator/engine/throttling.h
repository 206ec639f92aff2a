/* How long a task may be kept from starting by a cloud's rate limit. */
#pragma once

#include "model/records.h"
#include "workers/job.h"

/* Call this with each of the task's results, and the monotonic time. While the task is throttled,
   its reason says so. After too long, this returns a failure to use in place of `result`. */
JobResult *throttling_track(Task *task, const JobResult *result, gint64 now);
