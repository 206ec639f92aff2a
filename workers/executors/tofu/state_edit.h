/* Runs `tofu state rm` and `tofu state mv`. */
#pragma once

#include "workers/executor.h"
#include "workers/executors/tofu/settings.h"

/* Works in a throwaway directory below `staging`. Returns the new state. */
char *state_edit_run(const TofuSettings *settings, const char *staging, const StateEdit *edit,
                     int cancel_fd, GError **error);
