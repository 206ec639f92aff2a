/* Operations that the lifecycle makes itself, in the step that calls for them, so that no crash can
   lose one. The caller saves the run's operation, which gains the new one's uuid. */
#pragma once

#include "lifecycle/run.h"

/* The preview of a queued operation that needs approval. */
void follow_up_with_preview(Run *run);
/* For an operation that is ending in `phase`: the repair of the drift that it found, or its
   rollback if it failed. Returns a sentence if one was asked for and cannot be made; else NULL. */
char *follow_up_at_end(Run *run, Phase phase);
