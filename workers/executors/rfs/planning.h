/* Gets an execution plan made, in a stack that is created empty if need be. The plan and the stack
   are named after the job, so a lost reply or a restart never makes a second one. */
#pragma once

#include "workers/executors/rfs/run.h"

/* Takes the next step, given a fresh run->stack that is not busy. The run continues at `look`,
   which must lead back here, or at `done`, which borrows the items (NULL if already applied). */
void planning_advance(Run *run, RunStep look, RunListed done);

/* Like planning_advance for a destroy, which RFS cannot plan: `done` gets the stack's resources. */
void planning_list_resources(Run *run, RunStep look, RunListed done);
