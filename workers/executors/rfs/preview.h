/* Previews and drift checks, which leave a remote stack as it is. */
#pragma once

#include "workers/executors/rfs/run.h"

void preview_begin(Run *run);
