/* Operations that the lifecycle makes itself, in the step that calls for them, so that no crash can
   lose one. The caller saves the run's operation, which gains the new one's uuid. */
#pragma once

#include "lifecycle/run.h"

/* Creates the preview of a queued operation that needs approval. */
void follow_up_with_preview(Run *run);
/* Creates the drift repair or the rollback that follows an operation ending in `phase`. Returns a
   sentence if one was asked for and cannot be made, or else NULL. */
char *follow_up_at_end(Run *run, Phase phase);
