/* Gets an execution plan made, in a stack that is created empty if need be. Both are named after
   the job, so after a lost reply or a restart they are found again, not made twice. */
#pragma once

#include "workers/executors/rfs/run.h"

/* Takes the next step, given a fresh run->stack that is not busy. It goes on at `look`, which must
   lead back here, or at `done`. The items are borrowed, and NULL if the plan is already applied. */
void planning_advance(Run *run, RunStep look, RunListed done);

/* The same for a destroy, of which RFS makes no plan: the items are the stack's resources. */
void planning_list_resources(Run *run, RunStep look, RunListed done);
