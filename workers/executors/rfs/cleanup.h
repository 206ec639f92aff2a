/* Deletes a job's execution plan, or the empty stack that was made to hold it. This is a run of its
   own, which holds back the job's result until it ends; see Run's `verdict`. */
#pragma once

#include "workers/executors/rfs/run.h"

void cleanup_begin(Run *run);
