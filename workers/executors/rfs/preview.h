/* Starts a preview or a drift check. Neither changes the remote stack. */
#pragma once

#include "workers/executors/rfs/run.h"

void preview_begin(Run *run);
