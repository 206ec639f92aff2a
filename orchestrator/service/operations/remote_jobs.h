/* What the home does about jobs that run on other machines, besides what the engine does. */
#pragma once

#include "service/call.h"
#include "workers/executors/nomad/worker_api.h"

/* Why some job of a running operation is held up, or NULL. */
char *remote_jobs_obstacle(const Call *call, const StackSet *set, const Operation *operation);

/* Stores the result of a job that was given up as lost. Its state becomes the stack's if the
   instance is still INOPERABLE, with the state that the job started from. If not, it goes to a file
   under the home's salvage/. Returns a sentence that says which. */
char *remote_jobs_take_late(Call *call, const LateResult *late, GError **error);
