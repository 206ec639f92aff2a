/* Fetches the events, outputs and resources of a stack that is no longer busy, and ends the run. */
#pragma once

#include "workers/executors/rfs/run.h"

void outcome_collect(Run *run);
