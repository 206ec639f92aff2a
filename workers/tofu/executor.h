/* Runs jobs with OpenTofu on this machine, each under a runner process. */
#pragma once

#include "workers/executor.h"
#include "workers/tofu/settings.h"

/* Keeps its files in jobs/, cache/ and salvage/ under `home`. Borrows `settings`. */
Executor *tofu_executor_new(const char *home, const TofuSettings *settings, int workers);
