/* Has tofu judge values, by planning a module that holds only variable blocks. That needs no
   providers and no credentials. */
#pragma once

#include "workers/executor.h"
#include "workers/executors/tofu/settings.h"

bool variable_check_run(const TofuSettings *settings, const char *staging,
                        const VariableCheck *check, int cancel_fd, GError **error);
