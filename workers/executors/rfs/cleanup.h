/* Deletes a job's execution plan, or the empty stack that was made to hold it. The clean-up is a
   separate Run, which holds back the job's result until it ends; see Run's `held_result`. */
#pragma once

#include "workers/executors/rfs/run.h"

void cleanup_begin(Run *run);
