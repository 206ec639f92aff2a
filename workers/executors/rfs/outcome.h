/* Fetches the events, outputs and resources of a stack that has come to rest, and ends the run. */
#pragma once

#include "workers/executors/rfs/run.h"

void outcome_collect(Run *run);
