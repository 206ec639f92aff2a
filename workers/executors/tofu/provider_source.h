/* RFS calls Huawei's provider by a source that no registry serves. A mirror may hold it under that
   name; otherwise jobs use the registry's. Once a revision has a lock, the lock decides. */
#pragma once

#include "workers/executor.h"
#include "workers/executors/tofu/settings.h"

/* The one of the two templates to run. Borrowed. */
Bundle *provider_source_choose(const TofuSettings *settings, const Preparation *preparation);
/* The state, naming that provider as the lock does. */
char *provider_source_align_state(const char *state, const char *lock);
