/* RFS calls Huawei's provider by a source that no registry serves. A mirror may hold it under that
   name; otherwise jobs use the registry's. Once a revision has a lock, the lock decides. */
#pragma once

#include "workers/executor.h"
#include "workers/executors/tofu/settings.h"

/* Returns the template to run, borrowed: the preparation's `template` or `registry_template`. */
Bundle *provider_source_choose(const TofuSettings *settings, const Preparation *preparation);
/* Returns a copy of `state` that names Huawei's provider by the same source as `lock` does. */
char *provider_source_align_state(const char *state, const char *lock);
