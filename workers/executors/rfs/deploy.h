/* Deploys or deletes a remote stack. The stack's status is read afresh before every decision, so a
   first try, a lost reply and a restart all follow the same code path. */
#pragma once

#include "workers/executors/rfs/run.h"

void deploy_begin(Run *run);
