/* Deploys or deletes a remote stack. Every decision follows a fresh look at the stack, so a first
   try, a lost reply and a restart all take the same way. */
#pragma once

#include "workers/executors/rfs/run.h"

void deploy_begin(Run *run);
